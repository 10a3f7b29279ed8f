#pragma once

// Voxels are numbered as their `CellRule` says, and each keeps its first points in file order.

#include <memory>
#include <span>

#include "kernels/common/pieces.hpp"
#include "kernels/runtime/workspace.hpp"
#include "kernels/voxel/cell.hpp"

namespace tensorprep {

struct KeptPoint {
  std::uint32_t point;
  std::uint32_t voxel;
  std::uint32_t slot;
};

struct FoundVoxel {
  std::uint64_t key;
  Cell cell;
  std::int32_t points;  ///< Kept.
};

/// One cloud's voxels before they are written, so that the output can be given its exact size.
struct VoxelGroups {
  VoxelCounts counts;
  std::span<FoundVoxel> voxels;
  /// Each voxel's are in file order, and the voxels first appear in the order of their numbers.
  std::span<KeptPoint> kept;
  std::unique_ptr<std::byte[]> memory;  // NOLINT(modernize-avoid-c-arrays)
};

VoxelGroups group_points_cpu(const CloudWork& cloud, const VoxelPlan& plan);

/// Numbers the voxels by their keys.
void sort_voxels_cpu(VoxelGroups& groups, const VoxelGrid& grid);

/// Where each voxel's points would begin if they followed one another.
std::vector<std::uint32_t> voxel_starts(std::span<const FoundVoxel> voxels);

/// Writes cloud number `index`, beginning at row `first_row` of `out`.
void write_voxels_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan, int index,
                      std::size_t first_row, const VoxelBuffers& out);

/// The same in two steps, for one cloud that is not `dynamic`: all but `out.voxels`, and then those values.
void write_voxel_indices_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan,
                             int index, std::size_t first_row, const VoxelBuffers& out);
void stream_voxel_values_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan,
                             const PieceSink& take);

/// Points and `out` are device memory. Enqueues the batch and returns without waiting.
void voxelize_cuda(std::span<const CloudWork> clouds, const VoxelPlan& plan, const VoxelBuffers& out,
                   Workspace& workspace);

}  // namespace tensorprep
