// The settings that replace all others at once: presets, and the files of models.

#include "lib/recipes/catalogue.hpp"
#include "lib/recipes/image/image_table.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/model/hugging_face.hpp"
#include "lib/recipes/model/timm.hpp"

namespace tensorprep {
namespace {

Names<Framing> framings() { return {{"letterbox", Framing::letterbox}, {"normalize", Framing::normalize}}; }

/// Release 1.0 named every tensor `images`, always made floats, and wrote `pixel_mask` only for a stack.
void name_arrays_as_in_1_0(SettingTexts& texts) {
  texts.erase("tensor-name");
  texts.erase("dtype");
  if (texts.contains("pad-to-largest") && texts.at("arrays") == "pixel_mask=pixel-mask")
    texts.erase("arrays");
}

Setting as_starting_point(Setting row) {
  row.is_starting_point = true;
  return row;
}

}  // namespace

std::vector<Setting> ImageTable::recipe_settings() {
  Setting framing = named_setting("framing", "Start from nothing, with the flags and the geometry of",
                                  framings(), [this](Framing wanted) {
                                    if (wanted != image_.framing) start_from({.framing = wanted}, {});
                                  });
  framing.get = [this] { return to_json(name_of(framings(), image_.framing)); };
  const auto model_setter = [this](bool as_in_1_0) {
    return [this, as_in_1_0](std::string_view text) {
      model_ = {std::string(text), as_in_1_0};
      start_from_model();
    };
  };
  // A config file may have named the model already.
  const auto set_backend = [this](Backend backend) {
    backend_ = backend;
    if (model_) start_from_model();
  };
  const Names<Preset>& presets = presets_of(command_);
  return {as_starting_point(added_after_1_0(framing)),
          {"preset", "NAME", "A starting point; the first is the default: " + list_names(presets),
           [this](std::string_view text) { start_from_preset(text); }, nullptr, 0, true,
           list_names(presets, " ")},
          as_starting_point(named_setting<Backend>(
              "hf-backend", "Which of transformers' implementations to equal",
              {{"torchvision", Backend::torchvision}, {"pillow", Backend::pillow}}, set_backend)),
          {"from-hf", "FILE", "As `model`, for one file, with the Pillow backend and the tensor named images",
           model_setter(true), nullptr, 0, true},
          {"model", "PATH",
           "Start from a Hugging Face or timm model: its folder, its config, or its name in the local cache",
           model_setter(false), nullptr, 0, true}};
}

void ImageTable::start_from(const ImageSettings& image, const SettingTexts& more) {
  settings = {.image = image, .arrays_are_bgr = settings.arrays_are_bgr};
  apply_settings(groups, more, false);
  framings_needed_.clear();
}

void ImageTable::start_from_preset(std::string_view name) {
  const Preset& preset = preset_named(presets_of(command_), name);
  start_from(preset.settings, preset.more);
  settings.arrays_are_bgr = name == "mmdeploy";
  model_.reset();
  follows_processor_ = false;
}

void ImageTable::start_from_model() {
  const auto [path, as_in_1_0] = model_.value();
  ModelFiles files = as_in_1_0 ? read_processor_file(path) : find_model_files(path);
  files.overrides = nlohmann::json::parse(processor_overrides);
  require(!files.is_timm || files.overrides.empty(), "{} is timm's, and has no keys of an image processor",
          path);
  side_inputs.insert(side_inputs.end(), files.paths.begin(), files.paths.end());
  follows_processor_ = !files.is_timm;
  warnings.clear();
  explained(files.path, [&] {
    const std::optional<Backend> backend = as_in_1_0 ? backend_.value_or(Backend::pillow) : backend_;
    SettingTexts texts =
        files.is_timm ? settings_of_timm(files.config) : settings_of_processor(files, backend, warnings);
    const Framing framing = texts.contains("framing") ? Framing::letterbox : Framing::normalize;
    if (as_in_1_0) {
      name_arrays_as_in_1_0(texts);
      const std::string named = processor_named_in(files.config);
      if (named.ends_with("Fast") && !backend_)
        hint(warnings,
             "{} is the torchvision backend, which resizes differently; `from-hf` gives the bytes of the "
             "Pillow backend",
             named);
      require(framing == command_, "this processor {} its images: use tensorprep {}",
              framing == Framing::letterbox ? "pads" : "does not pad", name_of(framings(), framing));
    }
    start_from({.framing = framing}, texts);
    validate(settings);
  });
}

}  // namespace tensorprep
