#pragma once

// What the two halves of the GPU voxelizer, grouping and writing, hand each other.

#include "kernels/voxel/sweep_table.cuh"
#include "kernels/voxel/voxelize.hpp"

namespace tensorprep {

constexpr int kVoxelThreads = 256;

/// Points are numbered through the whole batch; `first_point` is this cloud's first number.
struct DeviceCloud {
  CloudWork work;
  std::uint32_t first_point;

  __device__ std::uint32_t count() const {
    if (work.device_count == nullptr) return work.capacity;
    return min(static_cast<std::uint32_t>(max(*work.device_count, 0)), work.capacity);
  }
};

/// Where the points of one output row are.
struct alignas(8) RowSource {
  std::uint32_t start;  ///< In `DeviceGroups::order`.
  std::uint32_t cloud;
};

struct DeviceGroups {
  const DeviceCloud* clouds;
  const std::uint32_t* order;  ///< Points, numbered within their cloud; each voxel's are together.
  const RowSource* sources;
  const std::uint32_t* row_count;
  std::size_t max_rows;
};

struct RowOutputs {
  RowSource* sources;
  std::int32_t* coords;
  std::int32_t* num_points;
  VoxelCounts* counts;
};

/// Clears padded rows, since grouping describes only those that hold a voxel.
inline RowOutputs prepare_rows(RowSource* sources, std::size_t max_rows, const VoxelPlan& plan,
                               const VoxelBuffers& out, Workspace& workspace) {
  if (plan.rows == VoxelRows::padded) {
    workspace.zero(out.coords.data(), max_rows * plan.coord_columns() * sizeof(std::int32_t));
    workspace.zero(out.num_points.data(), max_rows * sizeof(std::int32_t));
  }
  return {sources, out.coords.data(), out.num_points.data(), out.counts.data()};
}

/// Fills `out.counts` and, except under `dynamic`, `out.coords` and `out.num_points`.
DeviceGroups group_by_sorting(std::span<const CloudWork> clouds, const VoxelPlan& plan,
                              const VoxelBuffers& out, Workspace& workspace);

/// Whether the cloud has points, and a hash bucket can hold a cell's key beside the number of any of them.
bool can_hash(const CloudWork& cloud);

/// Gives the same result as sorting, for one cloud that `can_hash`, under spconv's rule. If there are
/// `sweeps`, they take the place of the cloud's points.
DeviceGroups group_by_hashing(CloudWork cloud, const VoxelPlan& plan, const VoxelBuffers& out,
                              Workspace& workspace, const SweepTable* sweeps = nullptr);

}  // namespace tensorprep
