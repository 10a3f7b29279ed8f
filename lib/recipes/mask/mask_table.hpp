#pragma once

#include "lib/recipes/mask/mask_settings.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {

/// The settings of `masks`.
class MaskTable : public SettingsTable {
 public:
  MaskTable();

  void settle() override;
  [[nodiscard]] std::vector<IdleSettings> idle_settings() const override;

  [[nodiscard]] bool makes_targets() const { return settings.mode == MaskMode::targets; }

  MaskSettings settings;

 private:
  std::vector<Setting> mask_settings();
  std::vector<Setting> object_settings();
  std::vector<Setting> letterbox_settings();
  std::vector<Setting> target_settings();

  ImageSettings geometry_;
  bool has_canvas_ = false;
  bool wants_letterbox_ = false;
  bool wants_targets_ = false;
};

}  // namespace tensorprep
