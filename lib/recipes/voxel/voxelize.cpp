// The public calls: everything is checked, and only then does a back end start.

#include "kernels/voxel/voxelize.hpp"

#include <limits>

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/recipes/memory_space.hpp"
#include "lib/recipes/voxel/planner.hpp"

namespace tensorprep {
namespace {

struct Batch {
  VoxelPlan plan;
  VoxelGrid grid;
  std::vector<CloudWork> clouds;
  std::size_t points = 0;
  std::size_t max_rows = 0;

  explicit Batch(const VoxelSettings& settings) : plan(plan_voxels(settings)), grid(grid_of(settings)) {}

  Batch(std::span<const PointsView> views, const VoxelSettings& settings) : Batch(settings) {
    for (const PointsView& view : views) add(view.values, nullptr);
  }

  Batch(const PaddedClouds& padded, const VoxelSettings& settings) : Batch(settings) {
    const std::size_t count = padded.counts.size();
    const std::size_t stride = count == 0 ? 0 : padded.values.size() / count;
    require(stride * count == padded.values.size(), "{} values are not {} clouds of equal capacity",
            padded.values.size(), count);
    for (std::size_t index = 0; index < count; ++index) {
      add(padded.values.subspan(index * stride, stride), padded.counts.data() + index);
    }
  }

  void add(std::span<const float> values, const std::int32_t* device_count) {
    require(values.size() % plan.point_values == 0,
            "cloud {}: {} values are not a whole number of {}-value points", clouds.size(), values.size(),
            plan.point_values);
    const std::size_t count = values.size() / plan.point_values;
    points += count;
    max_rows += plan.max_rows(count);
    require(clouds.size() < kMaxCloudsPerCall && points <= std::numeric_limits<std::int32_t>::max(),
            "one call takes at most {} clouds and 2^31 - 1 points", kMaxCloudsPerCall);
    clouds.push_back({values.data(), static_cast<std::uint32_t>(count), device_count, grid});
  }

  [[nodiscard]] VoxelCapacity capacity() const { return capacity_of(plan, max_rows, clouds.size()); }

  void check(const VoxelBuffers& out, Memory memory) const {
    check_memory_space(out.memory, memory);
    const VoxelCapacity needed = capacity();
    const auto check_size = [](const char* name, std::size_t size, std::size_t least) {
      require<SettingError>(size >= least, "the {} buffer needs {} elements and has {}", name, least, size);
    };
    check_size("voxels", out.voxels.size(), needed.voxels);
    check_size("coords", out.coords.size(), needed.coords);
    check_size("num_points", out.num_points.size(), needed.num_points);
    check_size("counts", out.counts.size(), needed.counts);
    require<SettingError>(is_aligned(out.voxels.data(), size_of(plan.dtype)),
                          "the voxels buffer is not aligned");
  }
};

}  // namespace

VoxelCapacity voxel_capacity(std::span<const PointsView> clouds, const VoxelSettings& settings) {
  return Batch(clouds, settings).capacity();
}

VoxelCapacity voxel_capacity(const PaddedClouds& clouds, const VoxelSettings& settings) {
  return Batch(clouds, settings).capacity();
}

void voxelize(std::span<const PointsView> clouds, const VoxelSettings& settings, const VoxelBuffers& out) {
  for (const PointsView& cloud : clouds) {
    require(cloud.memory == Memory::host, "a cloud in device memory needs the call that takes a stream");
  }
  const Batch batch(clouds, settings);
  batch.check(out, Memory::host);
  std::vector<VoxelGroups> groups(clouds.size());
  for_each_index(clouds.size(), [&](std::size_t index) {
    groups[index] = group_points_cpu(batch.clouds[index], batch.plan);
  });
  std::vector<std::size_t> first_rows{0};
  for (const VoxelGroups& cloud : groups)
    first_rows.push_back(first_rows.back() + batch.plan.rows_of(cloud.counts));
  for_each_index(clouds.size(), [&](std::size_t index) {
    write_voxels_cpu(batch.clouds[index], groups[index], batch.plan, static_cast<int>(index),
                     first_rows[index], out);
  });
}

void voxelize(std::span<const PointsView> clouds, const VoxelSettings& settings, const VoxelBuffers& out,
              Scratch& scratch, Stream stream) {
  Batch batch(clouds, settings);
  batch.check(out, Memory::device);
  Workspace workspace(scratch, stream);
  for (std::size_t index = 0; index < clouds.size(); ++index) {
    batch.clouds[index].points = workspace.on_device(clouds[index].values, clouds[index].memory).data();
  }
  voxelize_cuda(batch.clouds, batch.plan, out, workspace);
}

void voxelize(const PaddedClouds& clouds, const VoxelSettings& settings, const VoxelBuffers& out,
              Scratch& scratch, Stream stream) {
  const Batch batch(clouds, settings);
  batch.check(out, Memory::device);
  Workspace workspace(scratch, stream);
  voxelize_cuda(batch.clouds, batch.plan, out, workspace);
}

}  // namespace tensorprep
