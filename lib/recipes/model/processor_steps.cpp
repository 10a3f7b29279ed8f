#include "lib/recipes/model/processor_steps.hpp"

#include "lib/recipes/setting_kinds.hpp"
#include "lib/text/text.hpp"

namespace tensorprep::steps {

using nlohmann::json;

namespace {

/// Pillow's numbers for NEAREST, LANCZOS, BILINEAR and BICUBIC index the names.
void choose_filter(Translation& translation, const std::array<const char*, 4>& names) {
  const double resample = translation.number("resample");
  const bool is_known = resample == 0 || resample == 1 || resample == 2 || resample == 3;
  const char* const name = is_known ? names.at(static_cast<std::size_t>(resample)) : nullptr;
  require(name != nullptr, "resample {} cannot be reproduced", resample);
  translation.settings["filter"] = name;
}

/// Pillow's backend multiplies in f64 and then rounds. An f32 step that gives the same 256 values is preferred,
/// since it also suits float pixels.
void rescale_in_f64(Translation& translation, double factor) {
  const auto divisor = static_cast<float>(1 / factor);
  const auto multiplier = static_cast<float>(factor);
  bool divides = true;
  bool multiplies = true;
  for (int level = 0; level < 256; ++level) {
    divides &= static_cast<float>(level) / divisor == static_cast<float>(level * factor);
    multiplies &= static_cast<float>(level) * multiplier == static_cast<float>(level * factor);
  }
  if (divides) {
    translation.settings["divisor"] = fmt::format("{}", divisor);
  } else if (multiplies) {
    translation.settings["multiplier"] = fmt::format("{}", multiplier);
  } else {
    translation.settings["multiplier-f64"] = fmt::format("{}", factor);
  }
}

double rescale_factor(Translation& translation) {
  const double factor = translation.number("rescale_factor");
  require(factor > 1e-30 && factor < 1e30, "a rescale_factor of {} cannot be reproduced", factor);
  return factor;
}

void normalize(Translation& translation, float scale) {
  for (const auto& [setting, key] : {std::pair("mean", "image_mean"), {"std", "image_std"}}) {
    std::array<double, 3> constants = translation.per_channel(key);
    for (double& constant : constants) constant = static_cast<float>(constant) * scale;
    translation.settings[setting] = channels_text(constants);
  }
}

int whole_length(double length) {
  require(length >= 1 && length <= kLongestSide, "its size would be {:.0f} pixels", length);
  return static_cast<int>(length);
}

void set_short_side(Translation& translation, double side) {
  translation.settings["short-side"] = std::to_string(whole_length(side));
}

}  // namespace

Step set(const char* setting, const char* pattern) {
  return [=](Translation& translation) { translation.settings[setting] = translation.filled(pattern); };
}

Step arrays(const char* entries) {
  return [=](Translation& translation) {
    std::string& list = translation.settings["arrays"];
    list.append(list.empty() ? "" : ",").append(entries);
  };
}

Step all(const Steps& steps) {
  return [=](Translation& translation) {
    for (const Step& step : steps) {
      const std::optional<std::string> refusal = input_fault_of([&] { step(translation); });
      if (!translation.refusal) translation.refusal = refusal;
    }
  };
}

Step when(const char* key, const Steps& then, const Steps& otherwise) {
  return [=](Translation& translation) { all(translation.is_on(key) ? then : otherwise)(translation); };
}

Step when_given(const char* key, const Steps& then, const Steps& otherwise) {
  return [=](Translation& translation) { all(translation.has(key) ? then : otherwise)(translation); };
}

Step by_backend(const Steps& torchvision, const Steps& pillow) {
  return [=](Translation& translation) { all(translation.backend == Backend::pillow ? pillow : torchvision)(translation); };
}

Step only(const char* key, const char* values) {
  return [=](Translation& translation) {
    translation.understood.insert(key);
    const json allowed = json::parse(values);
    const json value = translation.config.value(key, json());
    require(std::find(allowed.begin(), allowed.end(), value) != allowed.end(), "{} cannot be reproduced when it is {}", key,
            excerpt(value.dump()));
  };
}

Step ignore(const char* key) {
  return [=](Translation& translation) { translation.understood.insert(key); };
}

Step switch_off(const char* key) {
  return [=](Translation& translation) { translation.config.erase(key); };
}

Step formerly(const char* key, const char* older) {
  return [=](Translation& translation) {
    if (translation.has(older)) translation.config[key] = json(translation.config[older]);
  };
}

void filter(Translation& translation) {
  if (translation.backend == Backend::pillow)
    return choose_filter(translation, {"pil-nearest", "pil-lanczos", "pil-bilinear", "pil-bicubic"});
  // Before torchvision 0.27 there is no Lanczos for tensors, and transformers takes bicubic in its place.
  choose_filter(translation, {"torch-nearest", "torch-bicubic", "torch-bilinear", "torch-bicubic"});
}

void float_filter(Translation& translation) {
  choose_filter(translation, {nullptr, "torch-float-bicubic", "torch-float-bilinear", "torch-float-bicubic"});
}

void usual_size(Translation& translation) {
  const bool has_cap = translation.size_has("size", {"shortest_edge", "longest_edge"});
  if (has_cap || translation.size_has("size", {"shortest_edge"})) {
    set_short_side(translation, translation.length("size.shortest_edge"));
    if (has_cap) translation.settings["max-side"] = std::to_string(translation.length("size.longest_edge"));
  } else if (translation.size_has("size", {"max_height", "max_width"})) {
    all({set("size", "{size.max_width}x{size.max_height}"), set("size-rule", "fit")})(translation);
  } else {
    fixed_size(translation);
  }
}

void fixed_size(Translation& translation) { translation.settings["size"] = size_text(translation.size("size")); }

void crop(Translation& translation) {
  if (translation.is_on("do_center_crop")) translation.settings["crop"] = size_text(translation.size("crop_size"));
}

void values(Translation& translation) {
  if (translation.backend == Backend::pillow || !translation.is_on("do_rescale") || !translation.is_on("do_normalize"))
    return separate_values(translation);
  normalize(translation, static_cast<float>(1 / rescale_factor(translation)));
}

void separate_values(Translation& translation) {
  const bool rescales = translation.is_on("do_rescale");
  if (rescales && translation.backend == Backend::pillow) rescale_in_f64(translation, rescale_factor(translation));
  if (rescales && translation.backend == Backend::torchvision)
    translation.settings["multiplier"] = fmt::format("{}", static_cast<float>(rescale_factor(translation)));
  if (translation.is_on("do_normalize")) return normalize(translation, 1);
  if (!rescales) translation.settings["dtype"] = "u8";
}

void blue_first(Translation& translation) {
  translation.settings["channels"] = "bgr";
  for (const char* setting : {"mean", "std"}) {
    std::string& text = translation.settings.at(setting);
    const std::vector<double> constants = real_numbers(text, 3);
    text = channels_text({constants[2], constants[1], constants[0]});
  }
}

void pad(Translation& translation) {
  SettingTexts& settings = translation.settings;
  const std::string canvas = translation.has("pad_size") ? size_text(translation.size("pad_size")) : "";
  // Pictures that all have one size need no padding.
  const auto uniform = settings.find(settings.contains("crop") || settings.contains("size-rule") ? "crop" : "size");
  if (uniform != settings.end() && (canvas.empty() || canvas == uniform->second)) return;
  require(!settings.contains("crop"), "pad_size cannot be reproduced after do_center_crop");
  settings.insert({{"framing", "letterbox"}, {"align", "top-left"}, {"pad-after-normalize", "true"}});
  settings.insert(canvas.empty() ? std::pair<std::string, std::string>("pad-to-largest", "true")
                                 : std::pair<std::string, std::string>("pad-to", canvas));
}

void pad_with_mean(Translation& translation) {
  std::array<double, 3> levels = translation.per_channel("image_mean");
  for (double& level : levels) {
    level = std::trunc(level * 255);
    require(level >= 0 && level <= 255, "its image_mean gives no colour for the padding");
  }
  translation.settings["pad-value"] = channels_text(levels);
}

void clip_square_size(Translation& translation) {
  // transformers takes the side from the class's default here, and not from the file.
  if (translation.is_on("use_square_size")) translation.config["size"] = {224, 224};
}

void uncapped_size(Translation& translation) {
  if (translation.size_has("size", {"shortest_edge", "longest_edge"})) translation.config["size"].erase("longest_edge");
}

void perceiver_crop(Translation& translation) {
  const Size size = translation.size("size");
  const Size crop = translation.size("crop_size");
  require(size.width <= crop.width && size.height <= crop.height, "a crop_size below the size cannot be reproduced");
  translation.settings["views"] = fmt::format("perceiver:width={},height={}", crop.width, crop.height);
}

void detr_size(Translation& translation) {
  if (!translation.file.contains("do_pad") && translation.file.contains("pad_and_return_pixel_mask"))
    translation.config["do_pad"] = translation.is_on("pad_and_return_pixel_mask");
  json& size = translation.config["size"];
  if (size.is_null()) size = {{"shortest_edge", 800}, {"longest_edge", 1333}};
  if (size.is_number()) size = {{"shortest_edge", size}, {"longest_edge", translation.config.value("max_size", json(1333))}};
  require(!translation.size_has("size", {"shortest_edge"}) || !translation.has("max_size"),
          "its max_size cannot be reproduced beside a size of {}; give the size a longest_edge", size.dump());
}

void maskformer_limits(Translation& translation) {
  if (!translation.file.value("size", json()).is_null()) return detr_size(translation);
  translation.config["size"] = translation.defaults["size"];
  if (translation.has("max_size")) translation.config["size"]["longest_edge"] = translation.number("max_size");
}

void maskformer_size(Translation& translation) {
  usual_size(translation);
  if (translation.number("size_divisor") == 0) return;
  const char* const rule = translation.settings.contains("size-rule") ? "fit:up={size_divisor}" : "multiple:up={size_divisor}";
  set("size-rule", rule)(translation);
}

void qwen_pixel_limits(Translation& translation) {
  if (!translation.has("size")) translation.config["size"] = translation.defaults["size"];
  translation.size_dictionary("size");
  for (const auto& [limit, edge] : {std::pair("min_pixels", "shortest_edge"), {"max_pixels", "longest_edge"}}) {
    if (translation.has(limit)) translation.config["size"][edge] = translation.number(limit);
  }
}

void convnext_size(Translation& translation) {
  constexpr int kStretchesFrom = 384;
  if (!translation.size_dictionary("size").contains("shortest_edge")) translation.refuse_size("size");
  const int side = translation.length("size.shortest_edge");
  translation.settings[side < kStretchesFrom ? "crop" : "size"] = size_text({side, side});
  if (side < kStretchesFrom) set_short_side(translation, side / translation.number("crop_pct"));
}

void levit_size(Translation& translation) {
  if (!translation.size_dictionary("size").contains("shortest_edge")) return fixed_size(translation);
  set_short_side(translation, 256.0 / 224 * translation.length("size.shortest_edge"));
}

void poolformer_size(Translation& translation) {
  if (!translation.has("crop_pct")) return usual_size(translation);
  const double share = translation.number("crop_pct");
  if (translation.size_dictionary("size").contains("shortest_edge"))
    return set_short_side(translation, translation.length("size.shortest_edge") / share);
  const Size size = translation.size("size");
  if (size.width == size.height) return set_short_side(translation, size.width / share);
  translation.settings["size"] = size_text({whole_length(size.width / share), whole_length(size.height / share)});
}

void pixtral_size(Translation& translation) {
  const bool has_edge = translation.size_dictionary("size").contains("longest_edge");
  (has_edge ? set("size", "{size.longest_edge}") : fixed_size)(translation);
  set("size-rule", "pixtral:patch-width={patch_size.width},patch-height={patch_size.height}")(translation);
}

void yolos_size(Translation& translation) {
  usual_size(translation);
  if (translation.settings.contains("max-side")) translation.settings["size-rule"] = "yolos";
}

void donut_size(Translation& translation) {
  json& size = translation.config["size"];
  if (size.is_array()) std::reverse(size.begin(), size.end());
  fixed_size(translation);
}

void paddleocr_size(Translation& translation) {
  only("limit_type", R"(["max", "min", "resize_long"])")(translation);
  const std::string type = translation.config["limit_type"];
  translation.settings["size-rule"] =
      fmt::format("paddleocr-{}:side={},cap={}", type == "resize_long" ? "long" : type, translation.length("limit_side_len"),
                  translation.has("max_side_limit") ? translation.length("max_side_limit") : 0);
}

void eomt_canvas(Translation& translation) {
  const int height = translation.length("size.shortest_edge");
  require(translation.length("size.longest_edge") == height, "do_pad cannot be reproduced unless both edges of the size are equal");
  translation.settings["pad-to"] = size_text({height, height});
}

void idefics2_size(Translation& translation) {
  if (!translation.size_has("size", {"shortest_edge", "longest_edge"})) return fixed_size(translation);
  usual_size(translation);
  translation.settings["size-rule"] = "idefics2";
}

void smolvlm_views(Translation& translation) {
  const int longest = translation.is_on("do_resize") ? translation.length("size.longest_edge") : 0;
  translation.settings["views"] = fmt::format("smolvlm:longest={},whole={}", longest, translation.is_on("do_image_splitting") ? 0 : 1);
}

void janus_padding(Translation& translation) {
  all({set("framing", "letterbox"), set("pad-to", "{size.width}x{size.height}"), set("pad-value", "127")})(translation);
  if (!translation.file.value("image_mean", json()).is_null()) pad_with_mean(translation);
}

void llava_square(Translation& translation) {
  // The processor fills a crop that is too large with black, and we have one colour for all padding.
  if (translation.settings.contains("crop")) {
    const Size cut = size_value(translation.settings["crop"]);
    const auto resized = translation.settings.find(translation.settings.contains("size") ? "size" : "short-side");
    const Size size = resized == translation.settings.end() ? Size{} : size_value(resized->second);
    require(cut.width <= size.width && cut.height <= size.height && !translation.settings.contains("size-rule") && !translation.settings.contains("max-side"),
            "do_pad cannot be reproduced with a crop_size that may be larger than the picture");
  }
  all({set("views", "square"), pad_with_mean})(translation);
}

void llava_canvases(Translation& translation) {
  const json points = translation.config.value("image_grid_pinpoints", json());
  require(points.is_array() && !points.empty(), "its image_grid_pinpoints are no list of sizes");
  std::string canvases;
  for (const json& point : points) {
    translation.config["image_grid_pinpoints"] = point;
    canvases.append(canvases.empty() ? "" : ",").append(size_text(translation.size("image_grid_pinpoints")));
  }
  translation.settings["canvases"] = canvases;
  // The tiles have the crop's size even where nothing is cropped.
  require(translation.settings.contains("crop") || !translation.has("crop_size") ||
              (translation.size_has("size", {"height", "width"}) && translation.size("crop_size") == translation.size("size")),
          "a crop_size cannot be reproduced without do_center_crop");
}

void efficientnet_second_std(Translation& translation) {
  require(!translation.settings.contains("dtype"), "include_top cannot be reproduced without do_rescale or do_normalize");
  translation.settings["second-std"] = channels_text(translation.per_channel("image_std"));
}

}  // namespace tensorprep::steps
