#pragma once

#include "lib/recipes/mask/geometry_settings.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {

/// The settings of `masks`.
class MaskTable : public SettingsTable {
 public:
  MaskTable();

  void settle() override;
  [[nodiscard]] std::vector<IdleSettings> idle_settings() const override;

  /// Those that have no effect on labels of the settled format, or without pictures or a geometry.
  [[nodiscard]] std::vector<IdleSettings> idle_for_labels(bool has_pictures) const;

  [[nodiscard]] bool makes_targets() const { return settings.mode == MaskMode::targets; }

  MaskSettings settings;

 private:
  std::vector<Setting> label_settings();
  std::vector<Setting> mask_settings();
  std::vector<Setting> object_settings();
  std::vector<Setting> placing_settings();
  std::vector<Setting> target_settings();

  GeometrySettings geometry_{settings};
  bool wants_targets_ = false;
};

}  // namespace tensorprep
