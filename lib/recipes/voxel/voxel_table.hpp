#pragma once

#include "lib/recipes/model/openpcdet.hpp"
#include "lib/recipes/setting_kinds.hpp"
#include "lib/recipes/voxel/presets.hpp"
#include "lib/recipes/voxel/voxel_recipe.hpp"

namespace tensorprep {

/// The settings of `voxelize`: how a cloud is read, into which grid, and what each voxel holds.
class VoxelTable : public SettingsTable {
 public:
  VoxelTable();

  void settle() override;
  [[nodiscard]] std::vector<IdleSettings> idle_settings() const override;

  std::vector<Setting> grid_settings();

  VoxelRecipeSettings settings;

 private:
  std::vector<Setting> result_settings();
  Setting voxel_size_setting();
  Setting model_setting();
  void settle_model();
  void start_from(const VoxelPreset& preset);
  [[nodiscard]] bool has_range() const { return settings.cell_rule == CellRule::spconv; }

  VoxelSettings& voxel_ = settings.voxel;
  CloudReading& reading_ = settings.reading;
  bool pads_ = false;
  std::optional<OpenPcdetModel> model_;
};

}  // namespace tensorprep
