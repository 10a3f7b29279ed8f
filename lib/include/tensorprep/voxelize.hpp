#pragma once

// Point clouds to voxels, by the rule of spconv's CPU generator: a point's cell is floor((p - min) / size) in
// f32, voxels are numbered by first appearance, and each keeps its first points.

#include <array>
#include <span>
#include <string_view>

#include "tensorprep/error.hpp"
#include "tensorprep/stream.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

struct VoxelSettings {
  std::array<float, 6> range{};  ///< x0, y0, z0, x1, y1, z1
  std::array<float, 3> voxel_size{};
  int max_points_per_voxel = 0;  ///< INT_MAX is no cap, for features that have no slot for each point.
  int max_voxels = 0;
  int point_values = 4;  ///< Floats in each point; at least x, y, z.
  VoxelFeatures features = VoxelFeatures::raw;
  DType dtype = DType::f32;  ///< `f32` or `f16`.
  VoxelRows rows = VoxelRows::packed;
};

/// The grid, caps and point size of a named recipe, such as "kitti-pillars".
/// @throws Error, listing the names, if there is no such preset.
VoxelSettings voxel_preset(std::string_view name);

/// The least size of each of `VoxelBuffers`, in its own elements.
struct VoxelCapacity {
  std::size_t voxels = 0;
  std::size_t coords = 0;
  std::size_t num_points = 0;
  std::size_t counts = 0;
};

/// A `[clouds, capacity, point_values]` array on the GPU, of which each cloud uses its first rows.
/// Under `dynamic`, its results keep that spacing: cloud i's rows start at i * capacity.
struct PaddedClouds {
  std::span<const float> values;
  std::span<const std::int32_t> counts;  ///< Also on the GPU; each is held to 0..capacity.
};

/// A call takes at most 65,535 clouds and 2^31 - 1 points.
/// @throws Error if the settings are invalid or a cloud is not a whole number of points.
VoxelCapacity voxel_capacity(std::span<const PointsView> clouds, const VoxelSettings& settings);
VoxelCapacity voxel_capacity(const PaddedClouds& clouds, const VoxelSettings& settings);

/// Runs on the CPU's cores, in host memory. `out.counts` says how many rows each cloud filled.
/// @throws Error, before anything is written, if `out` is smaller than `voxel_capacity`.
void voxelize(std::span<const PointsView> clouds, const VoxelSettings& settings, const VoxelBuffers& out);

/// Give the same bytes on the GPU. `out` is device memory; host clouds are copied before this returns.
/// They enqueue on `stream` and return without waiting.
/// @throws Error as above, before any launch; DeviceError if CUDA fails.
void voxelize(std::span<const PointsView> clouds, const VoxelSettings& settings, const VoxelBuffers& out,
              Scratch& scratch, Stream stream);
void voxelize(const PaddedClouds& clouds, const VoxelSettings& settings, const VoxelBuffers& out,
              Scratch& scratch, Stream stream);

/// One turn of a lidar.
struct Sweep {
  PointsView points;
  /// The first three rows of the matrix that leads from this sweep's frame to the key frame's.
  std::array<double, 12> transform{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  double time_lag = 0;
};

struct SweepSettings {
  int sweep_values = 5;  ///< Floats in each point of a sweep.
  /// The column of a merged point that gets its sweep's time lag, or -1. The others are the sweep's own.
  int lag_column = 4;
  SweepRule rule = SweepRule::openpcdet;
};

/// These merge at most 1,000 sweeps into one cloud, and voxelize that. The first sweep is the key frame,
/// which is neither filtered nor moved. `out.counts` gets one entry, whose `points` are those that the rule
/// kept. Under `dynamic`, only that many rows have a meaning. They throw, and use memory, as `voxelize` does.
VoxelCapacity sweep_capacity(std::span<const Sweep> sweeps, const SweepSettings& merging,
                             const VoxelSettings& settings);
void voxelize_sweeps(std::span<const Sweep> sweeps, const SweepSettings& merging,
                     const VoxelSettings& settings, const VoxelBuffers& out);
void voxelize_sweeps(std::span<const Sweep> sweeps, const SweepSettings& merging,
                     const VoxelSettings& settings, const VoxelBuffers& out, Scratch& scratch, Stream stream);

}  // namespace tensorprep
