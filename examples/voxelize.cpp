// Points to PointPillars' pillars.

#include <cstdio>
#include <tensorprep/voxelize.hpp>
#include <vector>

int main() {
  using namespace tensorprep;
  const std::vector<float> points{10, 0.1F, 0, 0.5F, 10.01F, 0.1F, -1, 0.5F, 60, 30, 0, 0.5F, -5, 0, 0, 0.5F};
  const PointsView cloud{points};
  const VoxelSettings settings = voxel_preset("kitti-pillars");

  const VoxelCapacity room = voxel_capacity({&cloud, 1}, settings);
  std::vector<float> voxels(room.voxels / sizeof(float));
  std::vector<std::int32_t> coords(room.coords);
  std::vector<std::int32_t> num_points(room.num_points);
  VoxelCounts counts;
  voxelize({&cloud, 1}, settings,
           {std::as_writable_bytes(std::span(voxels)), coords, num_points, {&counts, 1}});
  std::printf("%d pillars, %d point outside; the first has %d at row %d, column %d\n", counts.voxels,
              counts.outside, num_points[0], coords[1], coords[2]);
}
