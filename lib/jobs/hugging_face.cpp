#include "lib/jobs/hugging_face.hpp"

#include <functional>
#include <nlohmann/json.hpp>

#include "lib/common/named.hpp"
#include "lib/image/presets.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;

enum class Family {
  stretch,     ///< A bare number for `size` is a square.
  short_side,  ///< It is the short side.
  convnext,    ///< As `short_side`, through `crop_pct`; a plain stretch from 384 up.
  detr,
};

struct Processor {
  Family family;
  const char* defaults;  ///< What the class assumes where the file is silent.
};

/// A class's code decides what its keys mean, so only classes whose code is known are accepted.
const Names<Processor>& processors() {
  static const char* const vit = R"({"size":224,"resample":2,"image_mean":0.5,"image_std":0.5})";
  static const char* const clip = R"({"size":224,"resample":3,"do_center_crop":true,"crop_size":224,
      "image_mean":[0.48145466,0.4578275,0.40821073],"image_std":[0.26862954,0.26130258,0.27577711]})";
  static const char* const detr = R"({"size":800,"max_size":1333,"resample":2,"do_pad":true,
      "image_mean":[0.485,0.456,0.406],"image_std":[0.229,0.224,0.225]})";
  static const Names<Processor> known{
      {"ViT", {Family::stretch, vit}},
      {"Siglip", {Family::short_side, R"({"size":[224,224],"resample":3,"image_mean":0.5,"image_std":0.5})"}},
      {"DeiT",
       {Family::stretch,
        R"({"size":256,"resample":3,"do_center_crop":true,"crop_size":224,"image_mean":0.5,"image_std":0.5})"}},
      {"CLIP", {Family::short_side, clip}},
      {"Bit", {Family::short_side, clip}},
      {"ConvNext",
       {Family::convnext, R"({"size":384,"crop_pct":0.875,"resample":3,"image_mean":0.5,"image_std":0.5})"}},
      {"Detr", {Family::detr, detr}}};
  return known;
}

const Processor& processor_of(const json& config, Warnings& warnings) {
  std::string name = config.value("image_processor_type", config.value("feature_extractor_type", ""));
  if (name.empty()) {
    // The first ViT models were published before files named their class.
    require(config.contains("size") && !config.contains("crop_size") && !config.contains("crop_pct") &&
                !config.contains("max_size"),
            "it names no image_processor_type");
    warn(warnings,
         "the processor's file names no image_processor_type, and is read as a ViTImageProcessor's");
    name = "ViT";
  }
  name.resize(std::min({name.size(), name.find("ImageProcessor"), name.find("FeatureExtractor")}));
  return *explained("this processor cannot be reproduced", [&] { return &value_named(processors(), name); });
}

int length_of(const json& number) {
  require(number.is_number() && number >= 1 && number <= 1 << 28, "{} is not a length", number.dump());
  return number.get<int>();
}

Size size_of(const json& size) {
  if (size.is_number()) return {length_of(size), length_of(size)};
  if (size.is_array()) return {length_of(size.at(1)), length_of(size.at(0))};
  require(size.contains("width") && size.contains("height"), "a size of {} cannot be reproduced",
          size.dump());
  return {length_of(size["width"]), length_of(size["height"])};
}

void read_resize(const json& config, Family family, ImageSettings& settings) {
  const json& size = config.at("size");
  const int resample = config.at("resample").get<int>();
  require(resample == 2 || resample == 3,
          "resample {} cannot be reproduced; only 2 (bilinear) and 3 (bicubic) can", resample);
  settings.filter = resample == 2 ? Filter::pil_bilinear : Filter::pil_bicubic;
  if (!size.contains("shortest_edge") && (!size.is_number() || family == Family::stretch)) {
    require(family != Family::convnext && family != Family::detr, "a size of {} cannot be reproduced",
            size.dump());
    settings.size = size_of(size);
    return;
  }
  const int short_side = length_of(size.is_number() ? size : size["shortest_edge"]);
  constexpr int kConvnextStretchesFrom = 384;
  if (family == Family::convnext && short_side >= kConvnextStretchesFrom) {
    settings.size = Size{short_side, short_side};
  } else if (family == Family::convnext) {
    crop_share_of_short_side(settings, {short_side, short_side}, config.at("crop_pct").get<double>());
  } else {
    settings.short_side = short_side;
  }
  if (size.contains("longest_edge")) settings.max_side = length_of(size["longest_edge"]);
  if (size.is_number() && family == Family::detr) settings.max_side = length_of(config.at("max_size"));
}

/// The processor multiplies in f64 and then rounds; this finds the f32 step that gives the same 256 values.
void read_scale(double factor, ImageSettings& settings) {
  const auto divisor = static_cast<float>(1 / factor);
  const auto multiplier = static_cast<float>(factor);
  bool divides = true;
  bool multiplies = true;
  for (int level = 0; level < 256; ++level) {
    divides &= static_cast<float>(level) / divisor == static_cast<float>(level * factor);
    multiplies &= static_cast<float>(level) * multiplier == static_cast<float>(level * factor);
  }
  require(divides || multiplies, "a rescale_factor of {} cannot be reproduced in f32", factor);
  if (divides) settings.divisor = divisor;
  if (!divides) settings.multiplier = multiplier;
}

std::array<float, 3> per_channel(const json& values) {
  if (values.is_number()) return {values.get<float>(), values.get<float>(), values.get<float>()};
  require(values.size() == 3, "{} is not one value for each of three channels", values.dump());
  return values.get<std::array<float, 3>>();
}

void check_type(const std::string& key, const json& value) {
  const auto expect = [&](bool holds, const char* kind) {
    require(holds || value.is_null(), "its {} is {}, not {}", key, excerpt(value.dump()), kind);
  };
  if (key.starts_with("do_")) expect(value.is_boolean(), "true or false");
  if (key == "image_processor_type" || key == "feature_extractor_type" || key == "data_format")
    expect(value.is_string(), "text");
  if (key == "resample" || key == "crop_pct" || key == "rescale_factor")
    expect(value.is_number(), "a number");
  if (key == "image_mean" || key == "image_std")
    expect(!value.is_object() && std::all_of(value.begin(), value.end(), std::mem_fn(&json::is_number)),
           "numbers");
}

void refuse_unknown_steps(const json& config, Family family) {
  constexpr std::array kKnown{"do_resize",    "do_center_crop", "do_rescale",
                              "do_normalize", "do_convert_rgb", "do_convert_annotations"};
  for (const auto& entry : config.items()) {
    const bool known = std::find(kKnown.begin(), kKnown.end(), entry.key()) != kKnown.end() ||
                       (entry.key() == "do_pad" && family == Family::detr);
    require(known || !entry.key().starts_with("do_") || entry.value() == false, "{} cannot be reproduced",
            entry.key());
  }
  require(!config.contains("pad_size"), "pad_size cannot be reproduced");
  require(config.value("data_format", "channels_first") == "channels_first",
          "its data_format cannot be reproduced");
}

ImageSettings read_settings(const json& file, Warnings& warnings) {
  require(file.is_object(), "it is not a JSON object");
  for (const auto& entry : file.items()) check_type(entry.key(), entry.value());
  const Processor& processor = processor_of(file, warnings);
  json config = json::parse(processor.defaults);
  for (const auto& entry : file.items()) {
    if (!entry.value().is_null()) config[entry.key()] = entry.value();
  }
  refuse_unknown_steps(config, processor.family);

  ImageSettings settings{.crop_rounding = Rounding::down};
  if (config.value("do_resize", true)) read_resize(config, processor.family, settings);
  if (config.value("do_center_crop", false)) {
    require(processor.family != Family::convnext && processor.family != Family::detr,
            "do_center_crop cannot be reproduced for this processor");
    settings.crop = size_of(config.at("crop_size"));
  }
  if (config.value("do_rescale", true)) read_scale(config.value("rescale_factor", 1.0 / 255), settings);
  if (config.value("do_normalize", true)) {
    settings.mean = per_channel(config.at("image_mean"));
    settings.std = per_channel(config.at("image_std"));
  }
  if (processor.family == Family::detr) {
    settings.framing = Framing::letterbox;
    settings.align = Alignment::top_left;
    settings.pad_after_normalize = true;
    settings.pad_to_largest = config.at("do_pad").get<bool>();
  }
  return settings;
}

}  // namespace

ImageSettings settings_from_hugging_face(const json& config, Warnings& warnings) {
  try {
    return read_settings(config, warnings);
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    fail("a setting is missing or has the wrong type: {}", cause.substr(cause.find(' ') + 1));
  }
}

}  // namespace tensorprep
