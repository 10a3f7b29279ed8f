#include "lib/recipes/voxel/scan_settings.hpp"

#include "lib/codecs/cloud/label_map.hpp"
#include "lib/files/read_file.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {
namespace {

/// It names the columns of the sweeps before the settings of points are applied, so that those can override
/// it.
Setting sweep_source(const Setting& path, CloudReading& reading) {
  Setting row = and_then(unrecorded(path), [&reading] {
    if (reading.point_fields.empty()) reading.point_fields = nuscenes_columns();
  });
  row.is_starting_point = true;
  return row;
}

}  // namespace

std::vector<std::string> nuscenes_columns() { return {"x", "y", "z", "intensity", "ring"}; }

std::vector<Setting> camera_settings(CameraChoice& camera) {
  return {added_after_1_0(
              path_setting("kitti-calib", "FILE|FOLDER",
                           "Keep the points that KITTI's camera sees; a folder is paired with scans by stem",
                           camera.calibration)),
          added_after_1_0(path_setting("kitti-images", "FOLDER", "The camera's pictures, which give its size",
                                       camera.pictures)),
          added_after_1_0({"image-size", "WxH", "One size for all scans, in place of `kitti-images`",
                           [&camera](std::string_view text) { camera.picture_size = size_value(text); },
                           [&camera] { return size_json(camera.picture_size); }}),
          added_after_1_0(choice_setting(
              "fov-rule", "Whose crop to equal", camera.rule,
              {{"openpcdet", PointFilter::openpcdet_camera}, {"mmdet3d", PointFilter::mmdet3d_camera}}))};
}

std::vector<Setting> sweep_settings(SweepChoice& sweeps, CloudReading& reading) {
  return {
      sweep_source(path_setting("sweeps", "FILE",
                                "In place of INPUT: JSON Lines with the sweeps of each cloud", sweeps.file),
                   reading),
      sweep_source(
          path_setting("nuscenes", "TABLES", "In place of INPUT: a nuScenes table folder, such as v1.0-mini",
                       sweeps.nuscenes),
          reading),
      added_after_1_0(whole_setting("sweep-count",
                                    "Sweeps in each cloud of `nuscenes`, with its key frame (default 10)",
                                    sweeps.count, 1, kMaxSweeps)),
      added_after_1_0(choice_setting("sweep-rule", "Whose merge to equal", sweeps.rule,
                                     {{"openpcdet", SweepRule::openpcdet},
                                      {"mmdet3d", SweepRule::mmdet3d},
                                      {"mmdet3d-plain", SweepRule::mmdet3d_plain}})),
      added_after_1_0(switch_setting("lidar2sensor",
                                     "Shift sweeps as mmdet3d does from 1.1 on, which is off in curves",
                                     sweeps.lidar2sensor))};
}

std::vector<Setting> label_settings(Labelling& labelling, std::vector<std::string>& side_inputs) {
  const auto read_map = [&labelling, &side_inputs] {
    const std::string& path = side_inputs.emplace_back(*labelling.map_file);
    labelling.map = explained(path, [&] { return read_label_map(read_file(path, kMaxYamlBytes).text()); });
  };
  return {added_after_1_0(switch_setting("point-index", "Add point_index: each point's voxel, or -1",
                                         labelling.adds_point_index)),
          added_after_1_0(path_setting("labels", "FILE|FOLDER",
                                       "Add voxel_labels, from points' labels in .label or .npy files",
                                       labelling.files)),
          added_after_1_0(
              and_then(path_setting("label-map", "FILE",
                                    "Replaces each label: SemanticKITTI's YAML, or a mapping of integers",
                                    labelling.map_file),
                       read_map))};
}

std::vector<IdleSettings> idle_scan_settings(const VoxelRecipeSettings& settings) {
  return {
      {"kitti-images image-size fov-rule", !settings.camera.calibration, message("without `kitti-calib`"),
       WhenIdle::refuse},
      {"sweep-rule", !settings.sweeps.is_on(), message("without `sweeps` or `nuscenes`"), WhenIdle::refuse},
      {"sweep-count", !settings.sweeps.nuscenes, message("without `nuscenes`"), WhenIdle::refuse},
      {"lidar2sensor",
       settings.sweeps.lidar2sensor &&
           (!settings.sweeps.is_on() || settings.sweeps.rule == SweepRule::openpcdet),
       message("unless sweeps are merged under a `sweep-rule` of mmdet3d"), WhenIdle::refuse},
      {"label-map", !settings.has_labels(), message("without `labels` or `label-field`"), WhenIdle::refuse}};
}

void settle_scan_settings(VoxelRecipeSettings& settings) {
  const CameraChoice& camera = settings.camera;
  const SweepChoice& sweeps = settings.sweeps;
  const Labelling& labelling = settings.labelling;
  CloudReading& reading = settings.reading;
  require(!camera.calibration || camera.pictures || camera.picture_size,
          "`kitti-calib` needs the size of the camera's pictures, from `kitti-images` or `image-size`");
  require(!camera.pictures || !camera.picture_size, "give either `kitti-images` or `image-size`");
  require(!sweeps.file || !sweeps.nuscenes, "give either `sweeps` or `nuscenes`");
  require(!labelling.files || !reading.label_field, "give either `labels` or `label-field`");
  require(!sweeps.is_on() || (!camera.calibration && !labelling.files),
          "`kitti-calib` and `labels` go with single scans, and not with sweeps");
  require(!settings.filters_points() || (!reading.origin && !reading.finds_origin),
          "`origin` would move the points away from the frame of their calibration or their sweeps");
  require(settings.voxel.features != VoxelFeatures::dynamic ||
              (!labelling.adds_point_index && !settings.has_labels()),
          "`features` dynamic has no voxels for `point-index` or labels to refer to");
  // `point-values` alone gives only the width of sweeps, whose first columns are those of nuScenes'.
  if (reading.point_fields == nuscenes_columns() && sweeps.is_on() && reading.point_values != 0)
    reading.point_fields.resize(std::min(reading.point_values, reading.point_fields.size()));
  const std::size_t intensity = intensity_column(reading.fields);
  const bool is_given_lag = intensity < reading.fields.size() && reading.fields[intensity] == "time_lag" &&
                            (sweeps.is_on() || reading.constants.contains(intensity));
  require(!is_given_lag || (!reading.intensity_scale && !reading.intensity_tanh),
          "`intensity-scale` and `intensity-tanh` have no effect, since `fields` has no intensity");
}

}  // namespace tensorprep
