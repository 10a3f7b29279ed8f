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

/// Pillow's backend multiplies in f64 and then rounds. An f32 step that gives the same 256 values is
/// preferred, since it also suits float pixels.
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

void normalize(Translation& translation) {
  translation.settings["mean"] = channels_text(translation.per_channel("image_mean"));
  translation.settings["std"] = channels_text(translation.per_channel("image_std"));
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
  return [=](Translation& translation) {
    all(translation.backend == Backend::pillow ? pillow : torchvision)(translation);
  };
}

Step only(const char* key, const char* values) {
  return [=](Translation& translation) {
    translation.understood.insert(key);
    const json allowed = json::parse(values);
    const json value = translation.config.value(key, json());
    require(std::find(allowed.begin(), allowed.end(), value) != allowed.end(),
            "{} cannot be reproduced when it is {}", key, excerpt(value.dump()));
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
    translation.settings["short-side"] = std::to_string(translation.length("size.shortest_edge"));
    if (has_cap) translation.settings["max-side"] = std::to_string(translation.length("size.longest_edge"));
  } else if (translation.size_has("size", {"max_height", "max_width"})) {
    all({set("size", "{size.max_width}x{size.max_height}"), set("size-rule", "fit")})(translation);
  } else {
    fixed_size(translation);
  }
}

void fixed_size(Translation& translation) {
  translation.settings["size"] = size_text(translation.size("size"));
}

void crop(Translation& translation) {
  if (translation.is_on("do_center_crop"))
    translation.settings["crop"] = size_text(translation.size("crop_size"));
}

void values(Translation& translation) {
  if (translation.backend == Backend::pillow || !translation.is_on("do_rescale") ||
      !translation.is_on("do_normalize"))
    return separate_values(translation);
  translation.settings["divisor"] = fmt::format("{}", static_cast<float>(1 / rescale_factor(translation)));
  translation.settings["fused-rescale"] = "true";
  normalize(translation);
}

void separate_values(Translation& translation) {
  const bool rescales = translation.is_on("do_rescale");
  if (rescales && translation.backend == Backend::pillow)
    rescale_in_f64(translation, rescale_factor(translation));
  if (rescales && translation.backend == Backend::torchvision)
    translation.settings["multiplier"] = fmt::format("{}", static_cast<float>(rescale_factor(translation)));
  if (translation.is_on("do_normalize")) return normalize(translation);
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
  const auto uniform =
      settings.find(settings.contains("crop") || settings.contains("size-rule") ? "crop" : "size");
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

}  // namespace tensorprep::steps
