#pragma once

#include "lib/recipes/image/image_recipe.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {

/// The settings of `letterbox` or of `normalize`.
class ImageTable : public SettingsTable {
 public:
  explicit ImageTable(Framing framing);

  void settle() override;
  [[nodiscard]] std::vector<IdleSettings> idle_settings() const override;

  ImageRecipeSettings settings;

 private:
  [[nodiscard]] bool pads() const { return framing_ == Framing::letterbox; }
  void set_size(Size size);
  Setting channel_setting(std::string name, const std::string& help, std::array<float, 3>& target);
  std::vector<Setting> recipe_settings();
  std::vector<Setting> geometry_settings();
  std::vector<Setting> padding_settings();
  std::vector<Setting> cropping_settings();
  std::vector<Setting> value_settings();
  std::vector<Setting> file_settings();

  Framing framing_;
  std::optional<double> crop_share_;  // Applied last, so that it holds for whichever crop wins.
  ImageSettings& image_ = settings.image;
};

}  // namespace tensorprep
