#include "lib/recipes/image/hugging_face.hpp"

#include <functional>
#include <nlohmann/json.hpp>

#include "lib/common/named.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;

enum class Family {
  plain,
  clip,      ///< As `plain`, and knows `use_square_size`.
  convnext,  ///< Crops a share of the short side, by `crop_pct`; a plain stretch from 384 up.
  detr,
};

struct Processor {
  Family family;
  const char* defaults;  ///< What the class assumes where the file is silent.
};

constexpr const char* kCommonDefaults = R"({"do_resize":true,"do_rescale":true,"do_normalize":true,
    "default_to_square":true,"rescale_factor":0.00392156862745098,"image_mean":0.5,"image_std":0.5})";

/// A class's code decides what its keys mean, so only classes whose code is known are accepted.
const Names<Processor>& processors() {
  static const char* const clip = R"({"size":{"shortest_edge":224},"default_to_square":false,"resample":3,
      "do_center_crop":true,"crop_size":224,
      "image_mean":[0.48145466,0.4578275,0.40821073],"image_std":[0.26862954,0.26130258,0.27577711]})";
  static const Names<Processor> known{
      {"ViT", {Family::plain, R"({"size":[224,224],"resample":2})"}},
      {"Siglip", {Family::plain, R"({"size":[224,224],"default_to_square":false,"resample":3})"}},
      {"DeiT", {Family::plain, R"({"size":[256,256],"resample":3,"do_center_crop":true,"crop_size":224})"}},
      {"CLIP", {Family::clip, clip}},
      {"Bit", {Family::plain, clip}},
      {"ConvNext",
       {Family::convnext, R"({"size":{"shortest_edge":384},"default_to_square":false,"crop_pct":0.875,
          "resample":3})"}},
      {"Detr", {Family::detr, R"({"size":{"shortest_edge":800,"longest_edge":1333},"resample":2,"do_pad":true,
          "image_mean":[0.485,0.456,0.406],"image_std":[0.229,0.224,0.225]})"}}};
  return known;
}

const Processor& processor_of(const json& config, Warnings& warnings) {
  std::string name;
  for (const char* key : {"feature_extractor_type", "image_processor_type"}) {
    if (config.contains(key) && !config[key].is_null()) name = config[key];
  }
  if (name.ends_with("Fast")) {
    hint(warnings,
         "{} is the torchvision backend, which resizes differently; `from-hf` gives the bytes of the Pillow "
         "backend",
         name);
  }
  if (name.empty()) {
    // The first ViT models were published before files named their class.
    require(config.contains("size") && !config.contains("crop_size") && !config.contains("crop_pct") &&
                !config.contains("max_size"),
            "it names no image_processor_type{}",
            config.contains("processor_class") ? "; see if a preprocessor_config.json lies beside it" : "");
    warn(warnings,
         "the processor's file names no image_processor_type, and is read as a ViTImageProcessor's");
    name = "ViT";
  }
  name.resize(std::min({name.size(), name.find("ImageProcessor"), name.find("FeatureExtractor")}));
  return *explained("this processor cannot be reproduced", [&] { return &value_named(processors(), name); });
}

/// As Python judges it, for which `null` is off.
bool is_on(const json& config, const char* key) { return config.contains(key) && config[key] == true; }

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

/// Gives `size` the form of a dictionary, as the class's constructor does.
json size_dictionary(const json& config, Family family) {
  // transformers takes the side from the class's default here, and not from the file.
  if (family == Family::clip && is_on(config, "use_square_size")) return {{"height", 224}, {"width", 224}};
  const json& size = config.at("size");
  if (size.is_array()) return {{"height", size.at(0)}, {"width", size.at(1)}};
  if (!size.is_number()) return size;
  if (family == Family::detr)
    return {{"shortest_edge", size}, {"longest_edge", config.value("max_size", json(1333))}};
  if (is_on(config, "default_to_square")) return {{"height", size}, {"width", size}};
  return {{"shortest_edge", size}};
}

void read_resize(const json& config, Family family, ImageSettings& settings) {
  json size = size_dictionary(config, family);
  require(size.is_object(), "a size of {} cannot be reproduced", size.dump());
  for (auto entry = size.begin(); entry != size.end();)
    entry = entry->is_null() ? size.erase(entry) : std::next(entry);
  const int resample = config.at("resample").get<int>();
  require(resample == 2 || resample == 3,
          "resample {} cannot be reproduced; only 2 (bilinear) and 3 (bicubic) can", resample);
  settings.filter = resample == 2 ? Filter::pil_bilinear : Filter::pil_bicubic;
  const bool has_longest_edge = size.contains("longest_edge");
  if (!size.contains("shortest_edge")) {
    require(family != Family::convnext && family != Family::detr && size.size() == 2,
            "a size of {} cannot be reproduced", size.dump());
    settings.size = size_of(size);
    return;
  }
  require(size.size() == (has_longest_edge ? 2 : 1), "a size of {} cannot be reproduced", size.dump());
  require(has_longest_edge || family != Family::detr || !config.contains("max_size"),
          "its max_size cannot be reproduced beside a size of {}; give the size a longest_edge", size.dump());
  const int short_side = length_of(size["shortest_edge"]);
  constexpr int kConvnextStretchesFrom = 384;
  if (family == Family::convnext && short_side >= kConvnextStretchesFrom) {
    settings.size = Size{short_side, short_side};
  } else if (family == Family::convnext) {
    crop_share_of_short_side(settings, {short_side, short_side}, config.at("crop_pct").get<double>());
  } else {
    settings.short_side = short_side;
  }
  if (has_longest_edge && family != Family::convnext) settings.max_side = length_of(size["longest_edge"]);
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
  if (key.starts_with("do_") || key == "use_square_size" || key == "default_to_square" ||
      key == "pad_and_return_pixel_mask")
    expect(value.is_boolean(), "true or false");
  if (key == "image_processor_type" || key == "feature_extractor_type" || key.ends_with("data_format"))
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
    require(known || !entry.key().starts_with("do_") || entry.value() != true, "{} cannot be reproduced",
            entry.key());
  }
  const auto is_absent_or = [&](const char* key, const json& usual) {
    return !config.contains(key) || config[key].is_null() || config[key] == usual;
  };
  require(is_absent_or("pad_size", nullptr), "pad_size cannot be reproduced");
  require(is_absent_or("data_format", "channels_first"), "its data_format cannot be reproduced");
  require(is_absent_or("input_data_format", "channels_last"), "its input_data_format cannot be reproduced");
}

/// The class's defaults under the file's values. A `null` replaces a default too, as it does in transformers.
json with_defaults(const json& file, const Processor& processor) {
  json config = json::parse(kCommonDefaults);
  config.update(json::parse(processor.defaults));
  if (processor.family == Family::detr && file.contains("pad_and_return_pixel_mask"))
    config["do_pad"] = file["pad_and_return_pixel_mask"];
  for (const auto& entry : file.items()) {
    if (processor.family != Family::detr || entry.key() != "size" || !entry.value().is_null())
      config[entry.key()] = entry.value();
  }
  constexpr std::array<std::pair<const char*, const char*>, 6> kNeeds{{{"do_resize", "size"},
                                                                       {"do_resize", "resample"},
                                                                       {"do_center_crop", "crop_size"},
                                                                       {"do_rescale", "rescale_factor"},
                                                                       {"do_normalize", "image_mean"},
                                                                       {"do_normalize", "image_std"}}};
  for (const auto& [step, key] : kNeeds) {
    const bool is_replaced = key == std::string_view("size") && processor.family == Family::clip &&
                             is_on(config, "use_square_size");
    require(!is_on(config, step) || is_replaced || !config.value(key, json()).is_null(),
            "it has no {}, which {} needs", key, step);
  }
  return config;
}

ImageSettings read_settings(const json& document, Warnings& warnings) {
  // processor_config.json holds the settings of a processor's parts, each under its name.
  const json& file = document.contains("image_processor") ? document["image_processor"] : document;
  require(file.is_object(), "it is not a JSON object");
  for (const auto& entry : file.items()) check_type(entry.key(), entry.value());
  const Processor& processor = processor_of(file, warnings);
  const json config = with_defaults(file, processor);
  refuse_unknown_steps(config, processor.family);

  ImageSettings settings{.crop_rounding = Rounding::down};
  if (is_on(config, "do_resize")) read_resize(config, processor.family, settings);
  if (is_on(config, "do_center_crop")) {
    require(processor.family != Family::convnext && processor.family != Family::detr,
            "do_center_crop cannot be reproduced for this processor");
    settings.crop = size_of(config.at("crop_size"));
  }
  if (is_on(config, "do_rescale")) read_scale(config.at("rescale_factor").get<double>(), settings);
  if (is_on(config, "do_normalize")) {
    settings.mean = per_channel(config.at("image_mean"));
    settings.std = per_channel(config.at("image_std"));
  }
  if (processor.family == Family::detr) {
    settings.framing = Framing::letterbox;
    settings.align = Alignment::top_left;
    settings.pad_after_normalize = true;
    settings.pad_to_largest = is_on(config, "do_pad");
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
