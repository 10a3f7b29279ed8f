#pragma once

#include "kernels/voxel/voxelize.hpp"
#include "lib/recipes/voxel/voxel_recipe.hpp"

namespace tensorprep {

/// Hints of an intensity on another scale than the preset's data set has.
void check_intensity(std::span<const float> values, const VoxelRecipeSettings& settings, Warnings& warnings);

/// Warns of fields that f16 cannot hold.
void check_fits_f16(const CloudWork& cloud, const VoxelPlan& plan, const VoxelRecipeSettings& settings,
                    Warnings& warnings);

/// Warns if the grid or the caps lose many points, or if f32 is too coarse for the grid.
void check_voxel_counts(const CloudReport& cloud, const VoxelGrid& grid, const VoxelRecipeSettings& settings,
                        Warnings& warnings);

}  // namespace tensorprep
