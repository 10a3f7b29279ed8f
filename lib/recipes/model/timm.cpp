#include "lib/recipes/model/timm.hpp"

#include "lib/recipes/model/model_files.hpp"
#include "lib/recipes/model/translation.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;

enum class CropMode { center, squash, border };

Translation with_defaults(const json& pretrained) {
  Translation timm;
  timm.config = json::parse(R"({"input_size": [3, 224, 224], "interpolation": "bicubic", "crop_pct": 0.875,
      "crop_mode": "center", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]})");
  for (const auto& entry : pretrained.items()) {
    if (!entry.value().is_null()) timm.config[entry.key()] = entry.value();
  }
  // One value serves all channels.
  for (const char* key : {"mean", "std"}) {
    json& constants = timm.config[key];
    if (constants.is_array() && constants.size() == 1) constants = json(constants[0]);
  }
  return timm;
}

template <class Value>
Value named_value(const Translation& timm, const std::string& key, const Names<Value>& names) {
  const std::string name = text_in(timm.config, key);
  return explained(fmt::format("its {} cannot be reproduced", key), [&] { return value_named(names, name); });
}

}  // namespace

SettingTexts settings_of_timm(const json& pretrained) {
  Translation timm = with_defaults(pretrained);
  const json input = timm.config["input_size"];
  require(input.is_array() && input.size() == 3 && (input[0] == 1 || input[0] == 3),
          "its input_size cannot be reproduced: it has to be 1 or 3 channels, a height and a width");
  timm.config["input_size"] = {input[1], input[2]};
  const Size crop = timm.size("input_size");
  const double share = timm.number("crop_pct");
  require(share >= 0.01 && share <= std::min(crop.width, crop.height),
          "a crop_pct of {} gives no usable size", share);
  const std::string scaled =
      fmt::format("{}x{}", std::floor(crop.width / share), std::floor(crop.height / share));
  const std::array<double, 3> mean = timm.per_channel("mean");
  SettingTexts settings{{"filter", named_value<std::string>(timm, "interpolation",
                                                            {{"bicubic", "pil-bicubic"},
                                                             {"bilinear", "pil-bilinear"},
                                                             {"lanczos", "pil-lanczos"},
                                                             {"nearest", "pil-nearest"}})},
                        {"crop", size_text(crop)},
                        {"size", scaled},
                        {"divisor", "255"},
                        {"mean", channels_text(mean)},
                        {"std", channels_text(timm.per_channel("std"))},
                        {"channels", input[0] == 1 ? "gray" : "rgb"}};
  const auto mode = named_value<CropMode>(
      timm, "crop_mode",
      {{"center", CropMode::center}, {"squash", CropMode::squash}, {"border", CropMode::border}});
  if (mode == CropMode::border) {
    settings["size-rule"] = "timm:fit=1";
    settings["pad-value"] = channels_text(
        {std::nearbyint(255 * mean[0]), std::nearbyint(255 * mean[1]), std::nearbyint(255 * mean[2])});
  } else if (mode == CropMode::center && size_value(scaled).width == size_value(scaled).height) {
    settings.erase("size");
    settings["short-side"] = std::to_string(size_value(scaled).width);
  } else if (mode == CropMode::center) {
    // timm does not pass the interpolation on for an oblong input.
    settings["size-rule"] = "timm";
    settings["filter"] = "pil-bilinear";
  }
  return settings;
}

}  // namespace tensorprep
