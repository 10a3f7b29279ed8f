// The starting point `model`, and what it leaves for other settings to supply.

#include <nlohmann/json.hpp>

#include "lib/recipes/model/openpcdet_files.hpp"
#include "lib/recipes/voxel/voxel_table.hpp"

namespace tensorprep {

Setting VoxelTable::model_setting() {
  const auto set = [this](std::string_view text) {
    const std::string path(text);
    const nlohmann::json config = read_openpcdet_config(path, side_inputs);
    OpenPcdetModel model = explained(path, [&] { return translate_openpcdet(config); });
    start_from(voxel_presets().front().value);
    apply_settings(groups, model.settings, false, path);
    settings.full_intensity = model.full_intensity;
    model_ = std::move(model);
  };
  return {.name = "model",
          .value_name = "FILE",
          .help = "Take the grid, caps and fields from an OpenPCDet YAML file",
          .set = set,
          .is_starting_point = true};
}

void VoxelTable::settle_model() {
  if (!model_) return;
  warnings = model_->omissions;
  if (model_->crops_to_camera && !settings.camera.calibration)
    hint(warnings, "the model's FOV_POINTS_ONLY needs `kitti-calib`, unless the scans are cropped already");
  // Files with a column of lags have been merged already.
  if (settings.sweeps.is_on() || std::ranges::count(reading_.point_fields, "time_lag") != 0) return;
  const std::vector<std::string>& fields = reading_.fields;
  const auto lag = static_cast<std::size_t>(std::ranges::find(fields, "time_lag") - fields.begin());
  if (lag != fields.size() && fields == comma_list(model_->settings.at("fields")))
    reading_.constants.try_emplace(lag, ConstantColumn{0, "time_lag=0"});
  if (model_->merges_sweeps)
    hint(warnings,
         "the model's MAX_SWEEPS needs `nuscenes` or `sweeps`; without them, each file is taken for one raw "
         "sweep, unless `point-fields` names its time_lag");
}

}  // namespace tensorprep
