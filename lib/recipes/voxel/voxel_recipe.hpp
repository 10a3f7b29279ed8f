#pragma once

#include "lib/recipes/recipe.hpp"
#include "lib/recipes/voxel/voxel_settings.hpp"

namespace tensorprep {

VoxelPlan voxel_plan_of(const VoxelRecipeSettings& settings);

/// The grid of the settings, or the one that they fit to these points. @throws InputError if it is too large.
VoxelGrid grid_for(std::span<const float> values, const VoxelRecipeSettings& settings);

/// The same settings for clouds that share their arrays, as in a batch or a stack: `coords` gains a column
/// that numbers the cloud.
/// @throws SettingError if the clouds would have different grids.
VoxelRecipeSettings for_shared_rows(VoxelRecipeSettings settings);

std::shared_ptr<const Recipe> make_voxel_recipe(const VoxelRecipeSettings& settings);

}  // namespace tensorprep
