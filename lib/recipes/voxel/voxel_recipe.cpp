#include "lib/recipes/voxel/voxel_recipe.hpp"

#include "lib/common/require.hpp"
#include "lib/recipes/voxel/cloud_task.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "lib/recipes/voxel/voxel_arrays.hpp"

namespace tensorprep {

VoxelRecipe::VoxelRecipe(VoxelRecipeSettings given)
    : settings(std::move(given)), voxel_plan(voxel_plan_of(settings)) {
  constexpr std::size_t kCoordsArray = 1;
  for (const Array& array : arrays(0, 0)) layout.arrays.push_back(array.info.name);
  if (voxel_plan.rows == VoxelRows::indexed) layout.numbered_array = kCoordsArray;
}

std::unique_ptr<Task> VoxelRecipe::plan(const Sample& sample, const Planning& planning) const {
  return std::make_unique<CloudTask>(*this, sample, planning);
}

std::vector<Array> VoxelRecipe::arrays(std::size_t rows, std::size_t read_points) const {
  return voxel_arrays(settings, voxel_plan, rows, read_points);
}

VoxelPlan voxel_plan_of(const VoxelRecipeSettings& settings) {
  VoxelPlan plan = plan_voxels(settings.voxel);
  plan.cell_rule = settings.cell_rule;
  plan.exact_size = settings.exact_voxel_size;
  return plan;
}

VoxelGrid grid_for(std::span<const float> values, const VoxelRecipeSettings& settings) {
  if (settings.cell_rule == CellRule::torchsparse)
    return torchsparse_grid_around(values, voxel_plan_of(settings));
  return settings.fits_range ? grid_around(values, settings.voxel) : grid_of(settings.voxel);
}

VoxelRecipeSettings for_shared_rows(VoxelRecipeSettings settings) {
  require<SettingError>(!settings.fits_range,
                        "`range` auto gives each cloud its own grid, so clouds cannot be stacked; give a "
                        "range, or give each its own output");
  if (settings.voxel.rows == VoxelRows::packed) settings.voxel.rows = VoxelRows::indexed;
  return settings;
}

std::shared_ptr<const Recipe> make_voxel_recipe(const VoxelRecipeSettings& settings) {
  return std::make_shared<VoxelRecipe>(settings);
}

}  // namespace tensorprep
