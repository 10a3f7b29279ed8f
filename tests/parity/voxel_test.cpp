#include <cmath>

#include "kernels/voxel/plan.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/plain_scans.hpp"
#include "tests/support/plain_voxels.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

using Cloud = std::vector<float>;

constexpr int kFeatureKinds = static_cast<int>(VoxelFeatures::pillar_xy) + 1;

VoxelSettings random_settings(Random& random, VoxelFeatures features) {
  VoxelSettings settings;
  const int max_cells = random.pick({2, 12, 500, 60000});  // The last needs 64-bit keys.
  for (int axis = 0; axis < 3; ++axis) {
    settings.voxel_size[axis] = random.pick({0.05F, 0.075F, 0.16F, 0.5F, 4.0F});
    settings.range[axis] = static_cast<float>(random.real(-60, 5));
    settings.range[3 + axis] =
        settings.range[axis] + settings.voxel_size[axis] * static_cast<float>(random.between(1, max_cells));
  }
  settings.max_points_per_voxel = random.pick({1, 2, 5, 32, 33, 150});
  settings.max_voxels = random.pick({1, 7, 100, 900});
  settings.point_values = random.pick({3, 4, 4, 5, 9, random.one_in(8) ? 300 : 6});
  if (settings.point_values > 9) settings.max_voxels = 7;
  settings.features = features;
  if ((features == VoxelFeatures::mean || features == VoxelFeatures::first) && random.one_in(3))
    settings.max_points_per_voxel = kNoCap;
  settings.dtype = random.pick({DType::f32, DType::f32, DType::f16});
  settings.rows = random.pick({VoxelRows::packed, VoxelRows::indexed,
                               features == VoxelFeatures::dynamic ? VoxelRows::packed : VoxelRows::padded});
  return settings;
}

float random_coordinate(Random& random, const VoxelSettings& settings, int axis) {
  const float low = settings.range[axis];
  const float extent = settings.range[3 + axis] - low;
  if (random.one_in(150)) return random.pick({NAN, INFINITY, -INFINITY, 3e38F, -3e38F, -0.0F});
  const auto anywhere = static_cast<float>(random.real(-0.03, 1.03)) * extent;
  if (!random.one_in(3)) return low + anywhere;
  const float border = low + std::round(anywhere / settings.voxel_size[axis]) * settings.voxel_size[axis];
  return std::nextafter(border, random.pick({-INFINITY, border, INFINITY}));
}

/// With points on cell borders, points that are not finite, and crowded cells.
Cloud random_cloud(Random& random, const VoxelSettings& settings, int points) {
  Cloud cloud;
  for (int point = 0; point < points; ++point) {
    const int twin =
        point > 0 && random.one_in(2) ? random.between(0, std::min(point - 1, random.pick({3, point}))) : -1;
    for (int axis = 0; axis < 3; ++axis) {
      cloud.push_back(twin < 0 ? random_coordinate(random, settings, axis)
                               : cloud[twin * settings.point_values + axis] +
                                     static_cast<float>(random.real(0, 0.01)));
    }
    for (int column = 3; column < settings.point_values; ++column)
      cloud.push_back(random.one_in(200) ? -NAN : static_cast<float>(random.real(0, 255)));
  }
  return cloud;
}

class Voxels : public BackendTest {
 protected:
  /// `run` gets buffers of exactly `capacity`; what it should leave alone must keep its poison.
  template <class Run>
  void expect_result(const VoxelCapacity& capacity, VoxelArrays want, const Run& run) {
    VoxelArrays got;
    const auto poison = [](auto& got_values, auto& want_values, std::size_t size, auto value) {
      got_values.resize(size, value);
      want_values.resize(std::max(size, want_values.size()), value);
    };
    poison(got.voxels, want.voxels, capacity.voxels, std::byte{0xa5});
    poison(got.coords, want.coords, capacity.coords, -7);
    poison(got.num_points, want.num_points, capacity.num_points, -7);
    poison(got.counts, want.counts, capacity.counts, VoxelCounts{-7, -7, -7, -7, -7, -7, -7});
    const VoxelBuffers out{place(got.voxels), place(got.coords), place(got.num_points), place(got.counts)};
    run(out);
    fetch(out.voxels, got.voxels);
    fetch(out.coords, got.coords);
    fetch(out.num_points, got.num_points);
    fetch(out.counts, got.counts);
    EXPECT_TRUE(same_bytes(got.counts, want.counts));
    EXPECT_TRUE(same_bytes(got.num_points, want.num_points));
    EXPECT_TRUE(same_bytes(got.coords, want.coords));
    EXPECT_TRUE(same_bytes(got.voxels, want.voxels));
  }

  void expect_plain_result(std::vector<Cloud>& clouds, const VoxelSettings& settings, int repeats = 1) {
    const VoxelArrays want = plain_voxelize(clouds, settings);
    for (int repeat = 0; repeat < repeats && !HasFailure(); ++repeat) {
      next_case();
      std::vector<PointsView> views;
      views.reserve(clouds.size());
      for (Cloud& cloud : clouds)
        views.push_back(views.size() % 3 == 2 ? PointsView{cloud} : PointsView{place(cloud), memory()});
      expect_result(voxel_capacity(views, settings), want, [&](const VoxelBuffers& out) {
        on_gpu() ? voxelize(views, settings, out, scratch(), stream()) : voxelize(views, settings, out);
      });
    }
  }

  /// The GPU sorts a batch, and hashes a cloud that comes alone.
  void expect_plain_result_in_batch_and_alone(std::vector<Cloud>& clouds, const VoxelSettings& settings,
                                              int repeats = 1) {
    expect_plain_result(clouds, settings, repeats);
    std::vector<Cloud> alone{clouds.front()};
    if (clouds.size() > 1) expect_plain_result(alone, settings, repeats);
  }
};

TEST_P(Voxels, EveryModeEqualsThePlainLoopInMixedBatches) {
  for (int seed = 0; seed < case_count(250) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const VoxelSettings settings = random_settings(random, static_cast<VoxelFeatures>(seed % kFeatureKinds));
    std::vector<Cloud> clouds(random.between(1, 4));
    for (Cloud& cloud : clouds)
      cloud = random_cloud(random, settings, random.between(0, random.pick({0, 40, 2500})));
    expect_plain_result_in_batch_and_alone(clouds, settings);
  }
}

TEST_P(Voxels, HundredsOfCloudsEqualThePlainLoop) {
  Random random(1);
  VoxelSettings settings = voxel_preset("nuscenes-centerpoint");
  settings.rows = VoxelRows::indexed;
  std::vector<Cloud> clouds(600);
  for (Cloud& cloud : clouds) cloud = random_cloud(random, settings, random.between(0, 50));
  expect_plain_result(clouds, settings);
}

TEST_P(Voxels, ACloudInOneCellKeepsItsFirstPoints) {
  std::vector<Cloud> clouds(2);
  for (int point = 0; point < 70000; ++point)
    clouds[0].insert(clouds[0].end(), {10.01F, 0.01F, 0, static_cast<float>(point)});
  expect_plain_result_in_batch_and_alone(clouds, voxel_preset("kitti-pillars"));
}

TEST_P(Voxels, CloudsOnEitherSideOfTheHashLimitKeepTheirLastPoints) {
  for (const int points : {1 << kHashedPointBits, (1 << kHashedPointBits) + 64}) {
    std::vector<Cloud> clouds(1);
    // The last two warps share a cell of their own, so one must find the bucket that the other claimed.
    for (int point = 0; point < points; ++point)
      clouds[0].insert(clouds[0].end(),
                       {point < points - 64 ? 10.01F : 20.01F, 0.01F, 0, static_cast<float>(point)});
    expect_plain_result(clouds, voxel_preset("kitti-pillars"));
  }
}

TEST_P(Voxels, RawValuesNeedNoAlignedBuffer) {
  Random random(4);
  const VoxelSettings settings = voxel_preset("nuscenes-centerpoint");
  std::vector<Cloud> clouds{random_cloud(random, settings, 500)};
  const std::vector<PointsView> views{{place(clouds[0]), memory()}};
  VoxelArrays want = plain_voxelize(clouds, settings);
  want.voxels.insert(want.voxels.begin(), sizeof(float), std::byte{0xa5});
  VoxelCapacity capacity = voxel_capacity(views, settings);
  capacity.voxels += sizeof(float);
  expect_result(capacity, want, [&](VoxelBuffers out) {
    out.voxels = out.voxels.subspan(sizeof(float));
    on_gpu() ? voxelize(views, settings, out, scratch(), stream()) : voxelize(views, settings, out);
  });
}

TEST_P(Voxels, CrowdedCellsKeepPointsFromAllOverTheFile) {
  Random random(3);
  std::vector<Cloud> clouds(2);
  // Cells hold from a few points to tens of thousands, so some fill up early, some late and some never.
  for (int point = 0; point < 180000; ++point) {
    const int cell = random.between(0, random.pick({1, 30, 600, 9000}));
    const int row = cell / 100;
    Cloud& cloud = clouds[point < 150000 ? 0 : 1];
    cloud.insert(cloud.end(), {0.1F + 0.2F * static_cast<float>(cell % 100),
                               0.1F + 0.2F * static_cast<float>(row), 0, static_cast<float>(point)});
  }
  for (const char* preset : {"kitti-pillars", "kitti-second"}) {
    VoxelSettings settings = voxel_preset(preset);
    for (const auto& [max_points, max_voxels] : {std::pair{40, 5000}, std::pair{1000, 200}}) {
      settings.max_points_per_voxel = max_points;
      settings.max_voxels = max_voxels;
      expect_plain_result_in_batch_and_alone(clouds, settings);
    }
  }
}

TEST_P(Voxels, RepeatsGiveTheSameBytesInEveryMode) {
  Random random(2);
  VoxelSettings settings = voxel_preset("kitti-pillars");
  settings.max_voxels = 9000;
  settings.max_points_per_voxel = 6;
  std::vector<Cloud> clouds{random_cloud(random, settings, 40000), random_cloud(random, settings, 300)};
  for (int features = 0; features < kFeatureKinds; ++features) {
    settings.features = static_cast<VoxelFeatures>(features);
    expect_plain_result_in_batch_and_alone(clouds, settings, on_gpu() ? case_count(50) : 2);
  }
}

TEST_P(Voxels, SweepsGiveTheVoxelsOfTheirPlainMerge) {
  for (int seed = 0; seed < case_count(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    next_case();
    Random random(seed);
    VoxelSettings settings = random_settings(random, static_cast<VoxelFeatures>(seed % kFeatureKinds));
    settings.range = {-4, -4, -4, 4, 4, 4};
    const int values = settings.point_values;
    SweepSettings merging{random.pick({values, values, values + 2}), random.pick({-1, 3, values - 1}),
                          static_cast<SweepRule>(seed % 3)};
    if (values == 3) merging.lag_column = -1;
    if (merging.lag_column == values - 1 && random.one_in(3)) merging.sweep_values = values - 1;
    VoxelSettings as_stored = settings;
    as_stored.point_values = merging.sweep_values;
    std::vector<Cloud> clouds(random.between(0, random.pick({3, 30})));
    std::vector<Sweep> sweeps;
    std::size_t points = 0;
    for (Cloud& cloud : clouds) {
      cloud = random_cloud(random, as_stored, random.between(0, random.pick({0, 40, 1200})));
      sweeps.push_back({{cloud}, random_pose(random), random.real(0, 0.5)});
      points += cloud.size() / merging.sweep_values;
    }
    // Only the GPU also writes the rows of the points that were dropped.
    const VoxelArrays want =
        plain_voxelize({plain_merge(sweeps, merging, values)}, settings, on_gpu() ? points : 0);
    for (std::size_t index = seed % 2; index < sweeps.size(); ++index)
      sweeps[index].points = {place(clouds[index]), memory()};
    expect_result(sweep_capacity(sweeps, merging, settings), want, [&](const VoxelBuffers& out) {
      on_gpu() ? voxelize_sweeps(sweeps, merging, settings, out, scratch(), stream())
               : voxelize_sweeps(sweeps, merging, settings, out);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, Voxels, testing::ValuesIn(all_backends()), backend_name);

using PaddedVoxels = Voxels;

TEST_P(PaddedVoxels, CountsOnTheDeviceGiveTheResultOfSeparateClouds) {
  for (int seed = 0; seed < case_count(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    next_case();
    Random random(seed);
    const VoxelSettings settings = random_settings(random, static_cast<VoxelFeatures>(seed % kFeatureKinds));
    const int capacity = random.between(1, 1500);
    Cloud values;
    std::vector<std::int32_t> counts(seed % 2 == 0 ? 1 : random.between(2, 4));
    std::vector<Cloud> clouds;
    for (std::int32_t& count : counts) {
      count = random.pick(
          {-3, 0, capacity, capacity + 5, random.between(0, capacity), random.between(0, capacity)});
      Cloud& cloud = clouds.emplace_back(random_cloud(random, settings, capacity));
      values.insert(values.end(), cloud.begin(), cloud.end());
      cloud.resize(static_cast<std::size_t>(std::clamp(count, 0, capacity)) * settings.point_values);
    }
    const PaddedClouds padded{place(values), place(counts)};
    expect_result(voxel_capacity(padded, settings), plain_voxelize(clouds, settings, capacity),
                  [&](const VoxelBuffers& out) { voxelize(padded, settings, out, scratch(), stream()); });
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, PaddedVoxels, testing::Values(kCuda), backend_name);

}  // namespace
}  // namespace tensorprep::test
