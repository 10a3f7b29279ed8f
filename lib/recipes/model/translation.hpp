#pragma once

// A model's files are translated into ordinary settings, so that all a model does can be said with those.

#include <nlohmann/json.hpp>

#include "lib/recipes/model/backend.hpp"
#include "lib/recipes/setting.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// A config that is being read, and the settings that it has given so far. Each getter throws an Error that
/// names the key if its value is missing or of the wrong kind.
class Translation {
 public:
  /// As Python judges it, for which `null` is off. Asking marks the key as understood.
  bool is_on(const std::string& key);
  [[nodiscard]] bool has(const std::string& key) const {
    return !config.value(key, nlohmann::json()).is_null();
  }

  /// `path` is a key, or such as "size.height".
  double number(std::string_view path);
  int length(std::string_view path);

  /// A size in the form of a dictionary, to which the classes bring a number or a list.
  const nlohmann::json& size_dictionary(const std::string& key);
  /// Whether that dictionary has exactly these keys.
  bool size_has(const std::string& key, std::initializer_list<const char*> keys);
  Size size(const std::string& key);
  [[noreturn]] void refuse_size(const std::string& key);

  [[nodiscard]] std::array<double, 3> per_channel(const std::string& key) const;

  /// Replaces each `{path}` or `{path*path}` in the pattern with the config's number.
  std::string filled(std::string_view pattern);

  nlohmann::json defaults;  ///< What the class assumes where the file is silent.
  nlohmann::json file;
  nlohmann::json config;  ///< The file's keys over the defaults.
  Backend backend = Backend::torchvision;
  SettingTexts settings;
  std::set<std::string> understood;
  std::optional<std::string> refusal;  ///< The first thing that could not be reproduced.
};

std::string size_text(Size size);

/// A value for each channel, rounded to f32.
std::string channels_text(const std::array<double, 3>& values);

/// The settings as a user would give them.
std::string spelled_settings(const SettingTexts& settings);

}  // namespace tensorprep
