// The public calls: everything is checked, and only then does a back end start.

#include "kernels/voxel/voxelize.hpp"

#include <limits>

#include "lib/common/limits.hpp"
#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/recipes/memory_space.hpp"
#include "lib/recipes/voxel/merging.hpp"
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
    add(values.data(), values.size() / plan.point_values, device_count);
  }

  void add(const float* values, std::size_t count, const std::int32_t* device_count) {
    points += count;
    max_rows += plan.max_rows(count);
    require(clouds.size() < kMaxCloudsPerCall && points <= std::numeric_limits<std::int32_t>::max(),
            "one call takes at most {} clouds and 2^31 - 1 points", kMaxCloudsPerCall);
    clouds.push_back({values, static_cast<std::uint32_t>(count), device_count, grid});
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

/// A batch of one cloud, which has room for every point of the sweeps.
struct SweepBatch : Batch {
  MergePlan merge_plan;
  std::vector<SweepWork> sweeps;

  SweepBatch(std::span<const Sweep> given, const SweepSettings& merging, const VoxelSettings& settings)
      : Batch(settings), merge_plan{merging.sweep_values, plan.point_values, merging.lag_column} {
    const int lag = merging.lag_column;
    require<SettingError>(lag == -1 || (lag >= 3 && lag < plan.point_values),
                          "the lag's column is {}, in points of {} values that begin with x, y, z", lag,
                          plan.point_values);
    require<SettingError>(merging.sweep_values >= plan.point_values - (lag + 1 == plan.point_values ? 1 : 0),
                          "a sweep's points have {} values, which cannot fill {}", merging.sweep_values,
                          plan.point_values);
    check_sweep_limit(given.size());
    sweeps.reserve(given.size());
    std::size_t total = 0;
    for (const Sweep& sweep : given) {
      const std::span<const float> values = sweep.points.values;
      require(values.size() % merging.sweep_values == 0,
              "sweep {}: {} values are not a whole number of {}-value points", sweeps.size(), values.size(),
              merging.sweep_values);
      const std::size_t count = values.size() / merging.sweep_values;
      total += count;
      const SweepWork work{values.data(), static_cast<std::uint32_t>(count),
                           static_cast<float>(sweep.time_lag)};
      sweeps.push_back(sweeps.empty() ? work : as_older_sweep(work, sweep.transform, merging.rule));
    }
    add(nullptr, total, nullptr);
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

VoxelCapacity sweep_capacity(std::span<const Sweep> sweeps, const SweepSettings& merging,
                             const VoxelSettings& settings) {
  return SweepBatch(sweeps, merging, settings).capacity();
}

void voxelize_sweeps(std::span<const Sweep> sweeps, const SweepSettings& merging,
                     const VoxelSettings& settings, const VoxelBuffers& out) {
  for (const Sweep& sweep : sweeps) {
    require(sweep.points.memory == Memory::host,
            "a sweep in device memory needs the call that takes a stream");
  }
  const SweepBatch batch(sweeps, merging, settings);
  batch.check(out, Memory::host);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): left uninitialised.
  const auto merged = std::make_unique_for_overwrite<float[]>(batch.points * settings.point_values);
  const std::size_t kept = merge_sweeps_cpu(batch.sweeps, batch.merge_plan, merged.get(), nullptr);
  voxelize(std::array{PointsView{{merged.get(), kept * settings.point_values}}}, settings, out);
}

void voxelize_sweeps(std::span<const Sweep> sweeps, const SweepSettings& merging,
                     const VoxelSettings& settings, const VoxelBuffers& out, Scratch& scratch,
                     Stream stream) {
  SweepBatch batch(sweeps, merging, settings);
  batch.check(out, Memory::device);
  Workspace workspace(scratch, stream);
  for (std::size_t index = 0; index < sweeps.size(); ++index) {
    const PointsView& view = sweeps[index].points;
    batch.sweeps[index].points = workspace.on_device(view.values, view.memory).data();
  }
  voxelize_sweeps_cuda(batch.sweeps, batch.merge_plan, batch.grid, batch.plan, out, workspace);
}

}  // namespace tensorprep
