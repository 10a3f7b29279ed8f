#pragma once

// A mask takes the geometry that its picture gets from the same settings. So these rows only collect their
// values, and hand them to the table of `letterbox` or of `normalize` once it is known which is meant.

#include "lib/recipes/image/image_table.hpp"
#include "lib/recipes/mask/mask_settings.hpp"

namespace tensorprep {

class GeometrySettings {
 public:
  explicit GeometrySettings(MaskSettings& settings) : settings_(settings) {}

  std::vector<Setting> rows();

  /// Completes the geometry, and tells `owner` of the files that were read for it. @throws Error
  void settle(SettingsTable& owner);

  [[nodiscard]] std::vector<IdleSettings> idle_settings() const;

 private:
  /// Whether any setting that is listed, with spaces between, has been given.
  [[nodiscard]] bool has_any(std::string_view names) const;
  Setting collecting(Setting row);
  [[nodiscard]] std::optional<Json> recorded(const std::string& name) const;
  [[nodiscard]] Framing command() const;
  [[nodiscard]] std::string last_given(std::string_view name) const;
  void check_ultralytics_seg() const;

  MaskSettings& settings_;
  std::vector<std::pair<std::string, std::string>> given_;  // In the order in which they were applied.
  std::unique_ptr<ImageTable> table_ = std::make_unique<ImageTable>(Framing::letterbox);
};

}  // namespace tensorprep
