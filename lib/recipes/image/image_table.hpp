#pragma once

#include "lib/recipes/image/image_recipe.hpp"
#include "lib/recipes/image/size_rules.hpp"
#include "lib/recipes/model/backend.hpp"

namespace tensorprep {

/// The settings of `letterbox` or of `normalize`.
class ImageTable : public SettingsTable {
 public:
  explicit ImageTable(Framing command);

  void settle() override;

  /// This is no part of `settle`, since a run that writes pictures converts nothing. @throws SettingError
  void check_conversion() const;

  [[nodiscard]] std::vector<IdleSettings> idle_settings() const override;

  ImageRecipeSettings settings;
  /// A JSON object whose keys replace those of a model's image processor. It is set before the model is.
  std::string processor_overrides = "{}";

 private:
  [[nodiscard]] bool pads() const { return image_.framing == Framing::letterbox; }
  void set_size(Size size);
  void keep_size_rule_for(Target given);
  Setting for_framing(Framing framing, Setting row);
  Setting channel_setting(std::string name, const std::string& help, std::array<float, 3>& target);
  std::vector<Setting> geometry_settings();
  std::vector<Setting> padding_settings();
  std::vector<Setting> cropping_settings();
  std::vector<Setting> value_settings();
  std::vector<Setting> file_settings();

  // These are in starting_points.cpp.
  std::vector<Setting> recipe_settings();
  void start_from(const ImageSettings& image, const SettingTexts& more);
  void start_from_preset(std::string_view name);
  void start_from_model();

  struct Model {
    std::string path;
    bool as_in_1_0;  ///< It was given as `from-hf`.
  };

  Framing command_;
  std::optional<Model> model_;
  std::optional<Backend> backend_;
  bool follows_processor_ = false;
  std::map<std::string, Framing> framings_needed_;  // By the settings that have been given.
  std::optional<double> crop_share_;                // Applied last, so that it holds for whichever crop wins.
  ImageSettings& image_ = settings.image;
};

}  // namespace tensorprep
