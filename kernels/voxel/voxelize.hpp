#pragma once

// Voxels are numbered by first appearance, and each keeps its first points in file order.

#include <span>
#include <vector>

#include "kernels/runtime/workspace.hpp"
#include "kernels/voxel/cell.hpp"

namespace tensorprep {

/// One cloud's voxels before they are written, so that the output can be given its exact size.
struct VoxelGroups {
  VoxelCounts counts;
  std::vector<Cell> cells;
  std::vector<std::uint32_t> starts;  ///< Where each voxel begins in `order`, then the total.
  std::vector<std::uint32_t> order;   ///< The kept points, voxel by voxel.
};

VoxelGroups group_points_cpu(const CloudWork& cloud, const VoxelPlan& plan);

/// Writes cloud number `index`, beginning at row `first_row` of `out`.
void write_voxels_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan, int index,
                      std::size_t first_row, const VoxelBuffers& out);

/// Points and `out` are device memory. Enqueues the batch and returns without waiting.
void voxelize_cuda(std::span<const CloudWork> clouds, const VoxelPlan& plan, const VoxelBuffers& out,
                   Workspace& workspace);

}  // namespace tensorprep
