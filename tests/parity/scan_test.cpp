// The kernels that no public call reaches: the camera's crop, torchsparse's cells, and segmentation.

#include <map>

#include "kernels/voxel/segmentation.hpp"
#include "lib/recipes/voxel/merging.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/plain_scans.hpp"

namespace tensorprep::test {
namespace {

/// Points of four values within `extent` of the origin. Some are not finite, and some lie on cells' borders.
std::vector<float> random_points(Random& random, int count, double extent) {
  std::vector<float> values(std::size_t{4} * count);
  for (float& value : values) {
    value = static_cast<float>(random.real(-extent, extent));
    if (random.one_in(4)) value = std::round(value * 20) / 20;
    if (random.one_in(300)) value = random.pick({NAN, INFINITY, -0.0F});
  }
  return values;
}

bool is_finite_point(const float* point) { return std::isfinite(point[0] + point[1] + point[2]); }

class Scans : public BackendTest {
 protected:
  template <class T>
  std::vector<T> fetched(const T* placed, std::size_t count) {
    if (!on_gpu()) return {placed, placed + count};
    std::vector<T> values(count);
    fetch(std::span(const_cast<T*>(placed), count), values);
    return values;
  }

  struct Voxelized {
    std::vector<float> voxels;
    std::vector<std::int32_t> coords;
    std::vector<std::int32_t> num_points;
    std::vector<VoxelCounts> counts;
  };

  /// The arrays end with the last voxel.
  Voxelized voxelized(std::span<const CloudWork> clouds, const VoxelPlan& plan) {
    std::size_t rows = 0;
    for (const CloudWork& cloud : clouds) rows += plan.max_rows(cloud.capacity);
    Voxelized got{std::vector<float>(rows * 4), std::vector<std::int32_t>(rows * plan.coord_columns()),
                  std::vector<std::int32_t>(rows), std::vector<VoxelCounts>(clouds.size())};
    const std::span voxels = place(got.voxels);
    const VoxelBuffers out{std::as_writable_bytes(voxels), place(got.coords), place(got.num_points),
                           place(got.counts)};
    if (on_gpu()) voxelize_cuda(clouds, plan, out, workspace());
    fetch(out.counts, got.counts);
    rows = 0;
    for (std::size_t index = 0; index < clouds.size(); ++index) {
      if (!on_gpu())
        write_voxels_cpu(clouds[index], group_points_cpu(clouds[index], plan), plan, static_cast<int>(index),
                         rows, out);
      rows += got.counts[index].voxels;
    }
    return {fetched(voxels.data(), rows * 4), fetched(out.coords.data(), rows * plan.coord_columns()),
            fetched(out.num_points.data(), rows), got.counts};
  }
};

TEST_P(Scans, TheCameraKeepsThePointsOfThePlainLoop) {
  for (int seed = 0; seed < case_count(24) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    next_case();
    Random random(seed);
    // The last is so large that a GPU's tiles take several steps each.
    const int count = seed == 23 ? 1100000 : random.between(1, 5000);
    std::vector<float> points = random_points(random, count, 120);
    const KittiCalibration calibration{random_pose(random),
                                       {1, 0.01, 0, -0.01, 1, 0, 0, 0, 1},
                                       {700, 0, 600, 45, 0, 700, 180, -0.3, 0, 0, 1, 0.005}};
    const MergePlan plan{4, 4, -1, camera_of(calibration, {1224, 370})};
    const PointFilter rule = seed % 2 == 0 ? PointFilter::openpcdet_camera : PointFilter::mmdet3d_camera;
    std::vector<float> want;
    std::vector<std::uint32_t> want_numbers;
    for (std::uint32_t number = 0; number < points.size() / 4; ++number) {
      const float* const point = &points[std::size_t{4} * number];
      if (!plain_camera_sees(plan.camera, rule, point)) continue;
      want.insert(want.end(), point, point + 4);
      want_numbers.push_back(number);
    }

    const std::array sweeps{SweepWork{place(points).data(), static_cast<std::uint32_t>(count), 0, rule}};
    std::vector<std::uint32_t> numbers(count);
    std::uint32_t* const placed_numbers = place(numbers).data();
    std::vector<float> room(points.size());
    CloudWork cloud{room.data()};
    if (on_gpu()) {
      cloud = merge_sweeps_cuda(sweeps, plan, placed_numbers, workspace());
      cloud.capacity = fetched(cloud.device_count, 1).front();
    } else {
      cloud.capacity = merge_sweeps_cpu(sweeps, plan, room.data(), placed_numbers);
    }
    EXPECT_TRUE(same_bytes(fetched(placed_numbers, cloud.capacity), want_numbers));
    EXPECT_TRUE(same_bytes(fetched(cloud.points, std::size_t{4} * cloud.capacity), want));
    EXPECT_TRUE(count < 1000 || !want.empty());
  }
}

TEST_P(Scans, TorchsparseSortsEachCloudsCellsByXYAndZ) {
  for (int seed = 0; seed < case_count(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    next_case();
    Random random(seed);
    const VoxelPlan plan{4,
                         kNoCap,
                         kNoCap,
                         VoxelFeatures::first,
                         DType::f32,
                         VoxelRows::indexed,
                         CellRule::torchsparse,
                         {0.05, random.pick({0.05, 0.1}), random.pick({0.05, 3.0})}};
    std::vector<std::vector<float>> points(random.between(1, 3));
    std::vector<CloudWork> clouds;
    std::map<std::array<std::int32_t, 4>, std::vector<const float*>> cells;
    for (std::vector<float>& values : points) {
      values = random_points(random, random.between(0, 3000), random.pick({0.2, 2.0, 900.0}));
      for (const float* point = values.data(); point != values.data() + values.size(); point += 4) {
        const auto along = [&](int axis) {
          return static_cast<int>(std::floor(point[axis] / plan.exact_size[axis]));
        };
        if (is_finite_point(point))
          cells[{static_cast<int>(clouds.size()), along(0), along(1), along(2)}].push_back(point);
      }
      clouds.push_back({place(values).data(), static_cast<std::uint32_t>(values.size() / 4), nullptr,
                        torchsparse_grid_around(values, plan)});
    }
    Voxelized want;
    for (const auto& [cell, members] : cells) {
      want.voxels.insert(want.voxels.end(), members.front(), members.front() + 4);
      want.coords.insert(want.coords.end(), cell.begin(), cell.end());
      want.num_points.push_back(static_cast<std::int32_t>(members.size()));
    }
    const Voxelized got = voxelized(clouds, plan);
    EXPECT_TRUE(same_bytes(got.coords, want.coords));
    EXPECT_TRUE(same_bytes(got.num_points, want.num_points));
    EXPECT_TRUE(same_bytes(got.voxels, want.voxels));
  }
}

TEST_P(Scans, PointsFindTheirVoxelsAndVoteForTheirLabels) {
  for (int seed = 0; seed < case_count(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    next_case();
    Random random(seed);
    const VoxelSettings settings{{-2, -2, -2, 2, 2, 2},
                                 {random.pick({0.25F, 2.0F}), 0.5F, 1},
                                 INT32_MAX,
                                 random.pick({3, 100, 1000}),
                                 4,
                                 VoxelFeatures::first};
    const VoxelPlan plan = plan_voxels(settings);
    std::vector<float> points = random_points(random, random.between(0, 4000), 2.2);
    const auto count = static_cast<std::uint32_t>(points.size() / 4);
    // The cloud is every second point of those that were read.
    std::vector<std::uint32_t> read_numbers;
    std::vector<std::int32_t> labels(std::size_t{2} * count);
    for (std::int32_t& label : labels) label = random.pick({INT32_MIN, -1, 0, 3, 40, INT32_MAX});
    std::vector<std::int64_t> want_index(labels.size(), -1);
    std::map<Cell, std::size_t> rows;
    std::vector<std::map<std::int32_t, int>> votes;
    for (std::size_t point = 0; point < count; ++point) {
      read_numbers.push_back(2 * point + 1);
      const Cell cell = cell_of(grid_of(settings), &points[4 * point]);
      if (cell[0] >= 0 && std::ssize(rows) < settings.max_voxels) rows.emplace(cell, rows.size());
      if (!rows.contains(cell)) continue;
      votes.resize(rows.size());
      want_index[read_numbers.back()] = static_cast<std::int64_t>(rows[cell]);
      ++votes[rows[cell]][labels[read_numbers.back()]];
    }
    std::vector<std::int32_t> want_labels;
    want_labels.reserve(votes.size());
    for (const auto& tally : votes)
      want_labels.push_back(
          std::ranges::max_element(tally, {}, [](const auto& vote) { return vote.second; })->first);

    const CloudWork cloud{place(points).data(), count, nullptr, grid_of(settings)};
    std::vector<std::int64_t> index(labels.size(), -7);
    std::vector<std::int32_t> voxel_labels(rows.size(), -7);
    const SegmentationWork work{2 * count, place(read_numbers).data(), place(labels).data(),
                                place(index).data(), place(voxel_labels).data()};
    std::vector<std::int32_t> coords = voxelized({&cloud, 1}, plan).coords;
    on_gpu() ? segment_cuda(cloud, plan, place(coords), work, workspace())
             : segment_cpu(group_points_cpu(cloud, plan), work);
    EXPECT_TRUE(same_bytes(fetched(work.point_index, index.size()), want_index));
    EXPECT_TRUE(same_bytes(fetched(work.voxel_labels, voxel_labels.size()), want_labels));
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, Scans, testing::ValuesIn(all_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
