#include "lib/recipes/voxel/voxel_table.hpp"

#include <utility>
#include "lib/recipes/catalogue.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "lib/recipes/voxel/point_settings.hpp"

namespace tensorprep {

VoxelTable::VoxelTable() {
  start_from(voxel_presets().front().value);
  groups = {{"Grid", grid_settings()}, {"Points", point_settings(reading_)}, {"Results", result_settings()}};
}

void VoxelTable::start_from(const VoxelPreset& preset) {
  voxel_ = preset.settings;
  reading_.fields = preset.fields;
  settings.full_intensity = preset.full_intensity;
}

std::vector<Setting> VoxelTable::grid_settings() {
  const auto mark_grid_as_chosen = [this] { settings.grid_was_chosen = true; };
  const Setting preset{"preset",
                       "NAME",
                       "The grid, caps and fields; the first is the default: " + list_names(voxel_presets()),
                       [this](std::string_view text) { start_from(preset_named(voxel_presets(), text)); },
                       nullptr,
                       0,
                       true,
                       list_names(voxel_presets(), " ")};
  Setting range = reals_setting("range", "x0,y0,z0,x1,y1,z1|auto",
                                "The grid's corners, or auto to fit each cloud", voxel_.range);
  range.set = [this, set = range.set](std::string_view text) {
    settings.fits_range = text == "auto";
    if (!settings.fits_range) set(text);
  };
  range.get = [this, get = range.get] { return settings.fits_range ? to_json("auto") : get(); };
  // A range of the user's own, without a preset, is not meant for the default preset's models.
  const auto leave_default = [this] {
    if (!std::exchange(settings.grid_was_chosen, true)) settings.full_intensity = 0;
  };
  return {and_then(preset, mark_grid_as_chosen), and_then(range, leave_default),
          reals_setting("voxel-size", "x,y,z", "A cell's size", voxel_.voxel_size),
          whole_setting("max-points-per-voxel", "A voxel keeps its first N points",
                        voxel_.max_points_per_voxel, 1, kMaxPointsPerVoxel),
          whole_setting("max-voxels", "The first N voxels are kept", voxel_.max_voxels, 1, INT32_MAX)};
}

std::vector<Setting> VoxelTable::result_settings() {
  return {choice_setting("features", "What a voxel holds", voxel_.features,
                         {{"raw", VoxelFeatures::raw},
                          {"mean", VoxelFeatures::mean},
                          {"pillar", VoxelFeatures::pillar},
                          {"pillar-legacy", VoxelFeatures::pillar_legacy},
                          {"dynamic", VoxelFeatures::dynamic}}),
          switch_setting("pad-voxels", "Fixed, zero-filled shapes for TensorRT, with num_voxels", pads_),
          choice_setting("dtype", "Of the voxels", voxel_.dtype, {{"f32", DType::f32}, {"f16", DType::f16}})};
}

std::vector<IdleSettings> VoxelTable::idle_settings() const {
  return {{"max-points-per-voxel max-voxels", voxel_.features == VoxelFeatures::dynamic,
           message("under `features` dynamic, which keeps every point")}};
}

void VoxelTable::settle() {
  voxel_.rows = pads_ ? VoxelRows::padded : VoxelRows::packed;
  voxel_.point_values = static_cast<int>(reading_.fields.size());
  plan_voxels(voxel_);
  if (!settings.fits_range) grid_of(voxel_);
  settle_point_settings(reading_);
}

}  // namespace tensorprep
