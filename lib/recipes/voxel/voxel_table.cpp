#include "lib/recipes/voxel/voxel_table.hpp"

#include <utility>

#include "lib/recipes/catalogue.hpp"
#include "lib/recipes/voxel/planner.hpp"
#include "lib/recipes/voxel/point_settings.hpp"
#include "lib/recipes/voxel/scan_settings.hpp"

namespace tensorprep {
namespace {

Setting cap_setting(std::string name, std::string help, int& cap, int max) {
  // Release 1.0 took the number that stands for none, and recorded it as a number.
  const auto was_number = std::make_shared<bool>(false);
  const auto set = [&cap, max, was_number](std::string_view text) {
    *was_number = text != "none";
    cap = *was_number ? static_cast<int>(whole_number(text, 1, max)) : kNoCap;
  };
  return {std::move(name), "N|none", std::move(help), set,
          [&cap, was_number] { return cap == kNoCap && !*was_number ? to_json("none") : to_json(cap); }};
}

}  // namespace

VoxelTable::VoxelTable() {
  start_from(voxel_presets().front().value);
  groups = {{"Grid", grid_settings()},
            {"Points", point_settings(reading_)},
            {"Camera", camera_settings(settings.camera)},
            {"Sweeps", sweep_settings(settings.sweeps, reading_)},
            {"Segmentation", label_settings(settings.labelling, side_inputs)},
            {"Results", result_settings()}};
  std::vector<Setting>& grid = groups.front().settings;
  grid.insert(grid.begin() + 1, model_setting());
}

void VoxelTable::start_from(const VoxelPreset& preset) {
  voxel_ = preset.settings;
  reading_ = {preset.fields};
  // A config file's sweeps are applied before a preset that is given as a flag.
  if (settings.sweeps.is_on()) reading_.point_fields = nuscenes_columns();
  model_.reset();
  settings.full_intensity = preset.full_intensity;
  settings.sweeps.rule = preset.sweep_rule;
  settings.sweeps.count = preset.sweep_count;
  settings.cell_rule = preset.cell_rule;
  // A preset's 0.05 is meant as a decimal, and not as the f32 that is nearest to it.
  for (int axis = 0; axis < 3; ++axis)
    settings.exact_voxel_size[axis] = real_number(fmt::format("{}", voxel_.voxel_size[axis]));
}

Setting VoxelTable::voxel_size_setting() {
  const auto set = [this](std::string_view text) {
    const std::vector<double> sizes = real_numbers(text, text.find(',') == std::string_view::npos ? 1 : 3);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      settings.exact_voxel_size[axis] = sizes[axis % sizes.size()];
      voxel_.voxel_size[axis] = static_cast<float>(settings.exact_voxel_size[axis]);
    }
  };
  return {"voxel-size", "x,y,z|S", "A cell's size; one number gives cubes", set,
          [this] { return has_range() ? to_json(voxel_.voxel_size) : to_json(settings.exact_voxel_size); }};
}

std::vector<Setting> VoxelTable::grid_settings() {
  const auto mark_grid_as_chosen = [this] { settings.grid_was_chosen = true; };
  const Setting preset{
      "preset",
      "NAME",
      "A model's grid, caps and fields; the first is the default: " + list_names(voxel_presets()),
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
  return {and_then(preset, mark_grid_as_chosen),
          added_after_1_0(
              and_then(choice_setting("cell-rule", "Whose cells and order to equal", settings.cell_rule,
                                      {{"spconv", CellRule::spconv}, {"torchsparse", CellRule::torchsparse}}),
                       [this] { settings.grid_was_chosen |= !has_range(); })),
          only_when(and_then(range, leave_default), [this] { return has_range(); }),
          voxel_size_setting(),
          cap_setting("max-points-per-voxel", "A voxel keeps its first N points", voxel_.max_points_per_voxel,
                      kMaxPointsPerVoxel),
          cap_setting("max-voxels", "The first N voxels are kept", voxel_.max_voxels, kNoCap)};
}

std::vector<Setting> VoxelTable::result_settings() {
  return {choice_setting("features", "What a voxel holds", voxel_.features,
                         {{"raw", VoxelFeatures::raw},
                          {"mean", VoxelFeatures::mean},
                          {"pillar", VoxelFeatures::pillar},
                          {"pillar-legacy", VoxelFeatures::pillar_legacy},
                          {"pillar-xy", VoxelFeatures::pillar_xy},
                          {"first", VoxelFeatures::first},
                          {"dynamic", VoxelFeatures::dynamic}}),
          switch_setting("pad-voxels", "Fixed, zero-filled shapes for TensorRT, with num_voxels", pads_),
          choice_setting("dtype", "Of the voxels", voxel_.dtype, {{"f32", DType::f32}, {"f16", DType::f16}})};
}

std::vector<IdleSettings> VoxelTable::idle_settings() const {
  std::vector<IdleSettings> rows = idle_scan_settings(settings);
  rows.push_back({"max-points-per-voxel max-voxels", voxel_.features == VoxelFeatures::dynamic,
                  message("under `features` dynamic, which keeps every point")});
  rows.push_back({"range", !has_range(), message("under `cell-rule` torchsparse"), WhenIdle::refuse});
  return rows;
}

void VoxelTable::settle() {
  voxel_.rows = pads_ ? VoxelRows::padded : VoxelRows::packed;
  voxel_.point_values = static_cast<int>(reading_.fields.size());
  const VoxelPlan plan = plan_voxels(voxel_);
  require(!pads_ || voxel_.max_voxels != kNoCap, "`pad-voxels` needs a number for `max-voxels`");
  if (!has_range()) {
    settings.fits_range = false;
    require(voxel_.max_voxels == kNoCap,
            "`cell-rule` torchsparse keeps every voxel, so it needs `max-voxels` none");
    require(!plan.is_pillar() && plan.features != VoxelFeatures::dynamic,
            "`cell-rule` torchsparse goes with `features` first, mean or raw");
  } else if (!settings.fits_range) {
    require(voxel_.range != std::array<float, 6>{}, "`cell-rule` spconv needs a `range`");
    grid_of(voxel_);
  }
  settle_model();
  settle_scan_settings(settings);
  settle_point_settings(reading_);
}

}  // namespace tensorprep
