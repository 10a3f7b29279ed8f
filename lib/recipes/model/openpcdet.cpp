#include "lib/recipes/model/openpcdet.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/recipes/setting_kinds.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;

/// Null where the key is missing, or `parent` is no mapping.
const json& member(const json& parent, const char* key) {
  static const json absent;
  return parent.contains(key) ? parent[key] : absent;
}

std::string name_in(const json& parent, const char* key) {
  return member(parent, key).is_string() ? parent[key].get<std::string>() : "";
}

/// As in Python.
bool is_true(const json& value) { return !value.empty() && value != false && value != 0; }

json at_test_time(const json& value) { return value.is_object() ? member(value, "test") : value; }

std::string numbers_in(const json& parent, const char* key, std::size_t count) {
  const json value = at_test_time(member(parent, key));
  require(value.size() == count && std::ranges::all_of(value, &json::is_number), "its {} is not {}", key,
          counted(count, "number"));
  return setting_text(value);
}

/// OpenPCDet calls the lag `timestamp`, or in some configs `time`.
json features_in(const json& encoding, const char* key) {
  json names = member(encoding, key);
  require(names.is_array() && std::ranges::all_of(names, &json::is_string),
          "its POINT_FEATURE_ENCODING has no {} of names", key);
  std::ranges::replace_if(
      names, [](const json& name) { return name == "timestamp" || name == "time"; }, "time_lag");
  return names;
}

class Translator {
 public:
  explicit Translator(const json& config)
      : data_(config.contains("DATA_CONFIG") ? config["DATA_CONFIG"] : config),
        encoder_(name_in(member(member(config, "MODEL"), "VFE"), "NAME")) {
    require(data_.contains("POINT_CLOUD_RANGE"),
            "it is not an OpenPCDet config: it has no POINT_CLOUD_RANGE");
    require(encoder_ != "ImageVFE", "this model fills its voxels from pictures, and takes no points");
    settings_["range"] = numbers_in(data_, "POINT_CLOUD_RANGE", 6);
    take_features();
    take_data_set();
    for (const json& step : member(data_, "DATA_PROCESSOR")) take_step(step);
    require(settings_.contains("voxel-size"),
            "this model takes points and no voxels: its DATA_PROCESSOR has no transform_points_to_voxels");
    take_encoder();
  }

  OpenPcdetModel model;

 private:
  void omit(std::string_view key, std::string_view what) {
    hint(model.omissions, "the model's {} is not performed: {}", key, what);
  }

  void take_features() {
    const json& encoding = member(data_, "POINT_FEATURE_ENCODING");
    require(name_in(encoding, "encoding_type") == "absolute_coordinates_encoding",
            "its POINT_FEATURE_ENCODING is not absolute_coordinates_encoding, the only one that is known");
    const json stored = features_in(encoding, "src_feature_list");
    // The coordinates come first, wherever the list has them.
    json fields{"x", "y", "z"};
    for (const json& name : features_in(encoding, "used_feature_list")) {
      require(std::ranges::count(stored, name) != 0, "its src_feature_list lacks {}", excerpt(name.dump()));
      if (name != "x" && name != "y" && name != "z") fields.push_back(name);
    }
    settings_["fields"] = setting_text(fields);
    settings_["point-fields"] = setting_text(stored);
    if (is_true(member(encoding, "filter_sweeps"))) omit("filter_sweeps", "it drops the oldest sweeps");
  }

  /// The first `loaded` columns of a file go by the config's names, and `last` follows them.
  void set_file_layout(std::size_t loaded, std::string_view last) {
    std::vector<std::string> names = comma_list(settings_["point-fields"]);
    require(names.size() >= loaded, "its src_feature_list has fewer than {} names", loaded);
    names.resize(loaded);
    names.emplace_back(last);
    settings_["point-fields"] = setting_text(names);
  }

  void kitti() {
    model.crops_to_camera = is_true(member(data_, "FOV_POINTS_ONLY"));
    model.full_intensity = 1;
  }

  void nuscenes() {
    set_file_layout(4, "ring");
    settings_["sweep-count"] = numbers_in(data_, "MAX_SWEEPS", 1);
    model.merges_sweeps = at_test_time(data_["MAX_SWEEPS"]) != 1;
    model.full_intensity = 255;
  }

  void lyft() {
    nuscenes();
    if (model.merges_sweeps)
      omit("rule for Lyft's MAX_SWEEPS",
           "older sweeps lose the points within 1.5 of the sensor in x, not within 1");
  }

  void waymo() {
    set_file_layout(5, "nlz_flag");
    const json& squashed = member(data_, "POINTS_TANH_DIM");
    const auto of_intensity = squashed.is_null() ? 1 : std::ranges::count(squashed, json(3));
    if (of_intensity != 0) settings_["intensity-tanh"] = "true";
    if (std::ssize(squashed) > of_intensity)
      omit("POINTS_TANH_DIM", "it takes the tanh of other columns beside the intensity");
    if (!is_true(member(data_, "DISABLE_NLZ_FLAG_ON_POINTS")))
      omit("removal of points in no-label zones",
           "without DISABLE_NLZ_FLAG_ON_POINTS, it keeps only those whose NLZ flag is -1");
    if (is_true(member(member(data_, "SEQUENCE_CONFIG"), "ENABLED")))
      omit("SEQUENCE_CONFIG",
           "it merges earlier frames, and drops their points near the sensor after moving them");
  }

  void take_data_set() {
    // The data sets without a function read files that have the columns of `src_feature_list`.
    static const Names<void (Translator::*)()> known{{"Argo2Dataset", nullptr},
                                                     {"CustomDataset", nullptr},
                                                     {"KittiDataset", &Translator::kitti},
                                                     {"LyftDataset", &Translator::lyft},
                                                     {"NuScenesDataset", &Translator::nuscenes},
                                                     {"ONCEDataset", nullptr},
                                                     {"WaymoDataset", &Translator::waymo}};
    const std::string name = name_in(data_, "DATASET");
    const auto found = std::ranges::find(known, name, [](const auto& row) { return row.name; });
    if (found != known.end() && found->value != nullptr) (this->*found->value)();
    if (found == known.end() && !name.empty())
      omit(excerpt(name), "each file must hold the points as that class gives them");
  }

  void voxelize(const json& step) {
    settings_["voxel-size"] = numbers_in(step, "VOXEL_SIZE", 3);
    settings_["max-points-per-voxel"] = numbers_in(step, "MAX_POINTS_PER_VOXEL", 1);
    settings_["max-voxels"] = numbers_in(step, "MAX_NUMBER_OF_VOXELS", 1);
    if (is_true(member(step, "DOUBLE_FLIP")))
      omit("DOUBLE_FLIP", "it adds three mirrored copies of each cloud");
  }

  void size_grid(const json& step) {
    settings_["voxel-size"] = numbers_in(step, "VOXEL_SIZE", 3);
    settings_["features"] = "dynamic";
  }

  void shuffle(const json& step) {
    if (is_true(at_test_time(member(step, "SHUFFLE_ENABLED"))))
      omit("shuffle_points", "it shuffles at test time too, so a full voxel may keep other points there");
  }

  void sample(const json& step) {
    if (at_test_time(member(step, "NUM_POINTS")) != -1)
      omit("sample_points", "it keeps a random choice of the points");
  }

  void mask(const json& /*step*/) { masks_range_ = true; }

  void take_step(const json& step) {
    // The steps without a function leave the points alone.
    static const Names<void (Translator::*)(const json&)> known{
        {"calculate_grid_size", &Translator::size_grid},
        {"downsample_depth_map", nullptr},
        {"image_calibrate", nullptr},
        {"image_normalize", nullptr},
        {"mask_points_and_boxes_outside_range", &Translator::mask},
        {"sample_points", &Translator::sample},
        {"shuffle_points", &Translator::shuffle},
        {"transform_points_to_voxels", &Translator::voxelize},
        {"transform_points_to_voxels_placeholder", &Translator::size_grid}};
    const std::string name = name_in(step, "NAME");
    require(!name.empty(), "a step of its DATA_PROCESSOR has no NAME");
    const auto found = std::ranges::find(known, name, [](const auto& row) { return row.name; });
    if (found == known.end()) return omit(excerpt(name), "it is not a step of OpenPCDet 0.6");
    if (found->value != nullptr) (this->*found->value)(step);
  }

  /// A dynamic encoder groups the points by itself, and passes over any voxels that the steps made.
  void take_encoder() {
    if (encoder_.starts_with("Dyn")) settings_["features"] = "dynamic";
    if (encoder_.starts_with("Dyn") && encoder_.find("Pillar") != std::string::npos)
      hint(model.omissions, "the model's {} ignores z, so it also keeps the points above and below the range",
           excerpt(encoder_));
    // The grid drops the same points as the mask, unless its last cells reach past the range.
    const std::vector<double> range = real_numbers(settings_["range"], 6);
    const std::vector<double> size = real_numbers(settings_["voxel-size"], 3);
    const auto overhangs = [&](std::size_t axis) {
      const double cells = (range[axis + 3] - range[axis]) / size[axis];
      return std::round(cells) - cells > 1e-3;
    };
    if (masks_range_ && (overhangs(0) || overhangs(1)))
      omit("mask_points_and_boxes_outside_range",
           "it drops the points of the last cells that lie past the range");
  }

  const json& data_;
  std::string encoder_;
  SettingTexts& settings_ = model.settings;
  bool masks_range_ = false;
};

}  // namespace

OpenPcdetModel translate_openpcdet(const json& config) { return Translator(config).model; }

}  // namespace tensorprep
