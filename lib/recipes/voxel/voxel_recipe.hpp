#pragma once

#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/recipes/recipe.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

struct VoxelRecipeSettings {
  VoxelSettings voxel;
  CloudReading reading;
  bool fits_range = false;  ///< Each cloud gets the grid that just holds it.
  bool grid_was_chosen = false;
  float full_intensity = 0;  ///< As in `VoxelPreset`; 0 if the settings follow no preset.
};

/// The same settings for clouds that share their arrays, as in a batch or a stack: `coords` gains a column
/// that numbers the cloud.
/// @throws SettingError if the clouds would have different grids.
VoxelRecipeSettings for_shared_rows(VoxelRecipeSettings settings);

std::shared_ptr<const Recipe> make_voxel_recipe(const VoxelRecipeSettings& settings);

}  // namespace tensorprep
