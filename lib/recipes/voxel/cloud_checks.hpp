#pragma once

#include "kernels/voxel/voxelize.hpp"
#include "lib/recipes/voxel/voxel_recipe.hpp"

namespace tensorprep {

/// Warns of fields that the result's type cannot hold, and hints of an intensity on another scale than the
/// preset's data set has.
void check_cloud_values(const CloudWork& cloud, const VoxelRecipeSettings& settings, Warnings& warnings);

/// Warns if the grid or the caps lose many points, or if f32 is too coarse for the grid.
void check_voxel_counts(const VoxelCounts& counts, const VoxelGrid& grid, const VoxelRecipeSettings& settings,
                        Warnings& warnings);

}  // namespace tensorprep
