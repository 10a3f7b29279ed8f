#include "lib/recipes/model/hugging_face.hpp"

#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;

json object_of(std::string_view members) { return json::parse(fmt::format("{{{}}}", members)); }

const ProcessorClass* find_class(std::string name) {
  static const std::map<std::string, std::string> renamed{{"Qwen2_5_VL", "Qwen2VL"},
                                                          {"Ernie4_5_VL_Moe", "Ernie4_5_VLMoe"}};
  for (const std::string_view ending : {"Fast", "Pil", "ImageProcessor", "FeatureExtractor"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  if (renamed.contains(name)) name = renamed.at(name);
  const auto found = std::ranges::find(processor_classes(), name, &Named<ProcessorClass>::name);
  return found == processor_classes().end() ? nullptr : &found->value;
}

/// The name of the class that transformers would take.
std::string class_name(const ModelFiles& files, Warnings& warnings) {
  for (const json* config : {&files.config, &files.model}) {
    if (std::string name = processor_named_in(*config); !name.empty()) return name;
  }
  if (const std::string type = text_in(files.model, "model_type"); !type.empty()) {
    for (const auto& [name, processor] : processor_classes()) {
      if (std::ranges::count(split_words(processor.model_types), type) != 0) return std::string(name);
    }
    return "the image processor of " + type;
  }
  // The first ViT models were published before files named their class.
  const json& config = files.config;
  require(config.contains("size") && !config.contains("crop_size") && !config.contains("crop_pct") &&
              !config.contains("max_size"),
          "it names no image_processor_type{}",
          config.contains("processor_class") ? "; see if a preprocessor_config.json lies beside it" : "");
  warn(warnings, "the processor's file names no image_processor_type, and is read as a ViTImageProcessor's");
  return "ViT";
}

/// A class that lacks the wanted backend is given its other one, as transformers does.
Backend backend_of(const ProcessorClass& processor, std::optional<Backend> wanted) {
  if (processor.backends == Backends::torchvision) return Backend::torchvision;
  if (processor.backends == Backends::pillow) return Backend::pillow;
  return wanted.value_or(processor.backends == Backends::pillow_and_torchvision ? Backend::pillow
                                                                                : Backend::torchvision);
}

/// The class's defaults under the file's values. A `null` replaces a default too, as it does in transformers.
Translation begin_translation(const ProcessorClass& processor, const json& file, Backend backend) {
  Translation translation{.backend = backend};
  translation.defaults = {{"do_resize", true},
                          {"do_rescale", true},
                          {"do_normalize", true},
                          {"default_to_square", true},
                          {"rescale_factor", 1.0 / 255}};
  for (const std::string_view members : processor.defaults) translation.defaults.update(object_of(members));
  translation.file = file;
  translation.config = translation.defaults;
  translation.config.update(file);
  translation.settings = {{"mean", "0,0,0"},
                          {"std", "1,1,1"},
                          {"divisor", "1"},
                          {"tensor-name", "pixel_values"},
                          {"crop-rounding", backend == Backend::pillow ? "down" : "toward-zero"}};
  // These concern labels, or pictures that are not RGB.
  translation.understood = {"do_convert_rgb", "do_convert_annotations", "do_reduce_labels"};
  return translation;
}

/// A file may hold keys that mean nothing to its class, but a caller who gives one expects it to act.
void override_keys(Translation& translation, const json& overrides) {
  for (const auto& entry : overrides.items()) {
    const std::string& key = entry.key();
    require(
        key.starts_with("do_") || translation.config.contains(key) || key == "crop_size" || key == "pad_size",
        "{} is no key of this processor that can be reproduced", excerpt(key));
  }
  translation.file.update(overrides);
  translation.config.update(overrides);
}

void refuse_unknown_steps(Translation& translation) {
  const json config = translation.config;
  for (const auto& entry : config.items()) {
    const bool is_known = translation.understood.contains(entry.key());
    require(!entry.key().starts_with("do_") || !translation.is_on(entry.key()) || is_known,
            "{} cannot be reproduced", excerpt(entry.key()));
  }
  steps::only("data_format", R"(["channels_first", null])")(translation);
  steps::only("input_data_format", R"(["channels_last", null])")(translation);
}

/// Takes every step that it can, so that a refusal comes with the nearest settings. Returns the first
/// refusal.
std::optional<std::string> take_steps(const ProcessorClass& processor, Translation& translation) {
  steps::all({steps::all(processor.steps), refuse_unknown_steps})(translation);
  SettingTexts& settings = translation.settings;
  if (settings.contains("pad-to-largest")) settings.emplace("arrays", "none");
  if (settings.contains("framing")) {
    settings.erase("crop-rounding");
    // A letterbox would take the size for its canvas.
    if (settings.contains("size")) settings.emplace("size-rule", "multiple");
  }
  return translation.refusal;
}

std::string nearest_settings(SettingTexts settings) {
  settings.erase("tensor-name");
  if (!settings.contains("crop")) settings.erase("crop-rounding");
  if (settings.contains("multiplier") || settings.contains("multiplier-f64")) settings.erase("divisor");
  return "normalize comes nearest with " + spelled_settings(settings);
}

}  // namespace

std::string processor_named_in(const json& config) {
  const std::string name = text_in(config, "image_processor_type");
  return name.empty() ? text_in(config, "feature_extractor_type") : name;
}

SettingTexts settings_of_processor(const ModelFiles& files, std::optional<Backend> backend,
                                   Warnings& warnings) {
  const std::string name = class_name(files, warnings);
  const ProcessorClass* const known = find_class(name);
  const ProcessorClass& processor = known != nullptr ? *known : base_processor_class();
  Translation translation = begin_translation(processor, files.config, backend_of(processor, backend));
  translation.config.update(object_of(keys_passed_by(files.processor_class, files.whole)));
  override_keys(translation, files.overrides);
  const std::optional<std::string> refusal = take_steps(processor, translation);
  if (known == nullptr) {
    fail(
        "{} cannot be reproduced: it is not among the classes that tensorprep presets lists. By its usual "
        "keys alone, {}",
        excerpt(name), nearest_settings(translation.settings));
  }
  if (refusal) fail("{}. Without that, {}", *refusal, nearest_settings(translation.settings));
  const json own_code = files.config.value("auto_map", json());
  if (own_code.contains("AutoImageProcessor") || own_code.contains("AutoFeatureExtractor"))
    warn(warnings,
         "the processor's auto_map names code of its own, which is not reproduced; this follows "
         "transformers' {}",
         name);
  if (backend && backend != translation.backend)
    hint(warnings, "{} has one backend only, so transformers uses that too", name);
  return translation.settings;
}

SettingTexts default_settings_of(const ProcessorClass& processor) {
  Translation translation = begin_translation(processor, json::object(), backend_of(processor, std::nullopt));
  take_steps(processor, translation);
  return translation.settings;
}

}  // namespace tensorprep
