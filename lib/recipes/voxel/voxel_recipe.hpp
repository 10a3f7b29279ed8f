#pragma once

#include "lib/recipes/recipe.hpp"
#include "lib/recipes/voxel/voxel_settings.hpp"

namespace tensorprep {

/// The same settings for clouds that share their arrays, as in a batch or a stack: `coords` gains a column
/// that numbers the cloud.
/// @throws SettingError if the clouds would have different grids.
VoxelRecipeSettings for_shared_rows(VoxelRecipeSettings settings);

std::shared_ptr<const Recipe> make_voxel_recipe(const VoxelRecipeSettings& settings);

}  // namespace tensorprep
