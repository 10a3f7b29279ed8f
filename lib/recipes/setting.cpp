#include "lib/recipes/setting.hpp"

#include <nlohmann/json.hpp>

#include "lib/common/require.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::string scalar_text(const nlohmann::json& value) {
  if (value.is_string()) return value;
  return value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
}

}  // namespace

Warnings idle_hints(const SettingsTable& table, std::span<const IdleSettings> rows) {
  Warnings hints;
  for (const IdleSettings& row : rows) {
    for (const std::string_view name : split_words(row.names)) {
      if (!row.are_idle || !table.chosen.contains(name)) continue;
      require<SettingError>(row.treatment == WhenIdle::hint, "{} has no effect {}", spelled_setting(name),
                            row.reason);
      hint(hints, "{} has no effect {}", spelled_setting(name), row.reason);
    }
  }
  return hints;
}

const Setting* find_setting(std::span<const SettingGroup> groups, std::string_view name) {
  for (const SettingGroup& group : groups) {
    const auto found = std::ranges::find(group.settings, name, &Setting::name);
    if (found != group.settings.end()) return &*found;
  }
  return nullptr;
}

void apply_settings(std::span<const SettingGroup> groups, const SettingTexts& values, bool starting_points,
                    std::string_view origin) {
  for (const SettingGroup& group : groups) {
    for (const Setting& setting : group.settings) {
      const auto value = values.find(setting.name);
      if (value == values.end() || setting.is_starting_point != starting_points) continue;
      explained<SettingError>(
          origin.empty() ? spelled_setting(setting.name) : fmt::format("{}: {}", origin, setting.name),
          [&] { setting.set(value->second); });
    }
  }
}

void apply_settings(std::span<const SettingGroup> groups, const SettingTexts& values) {
  apply_over_config(groups, values, {}, {});
}

void apply_over_config(std::span<const SettingGroup> groups, const SettingTexts& given,
                       const SettingTexts& stored, std::string_view config_path) {
  for (const bool starting_points : {true, false}) {
    apply_settings(groups, stored, starting_points, config_path);
    apply_settings(groups, given, starting_points);
  }
}

std::vector<std::pair<std::string, Json>> recorded_settings(std::span<const SettingGroup> groups) {
  std::vector<std::pair<std::string, Json>> values;
  for (const SettingGroup& group : groups) {
    for (const Setting& setting : group.settings) {
      if (std::optional<Json> value = setting.get ? setting.get() : std::nullopt)
        values.emplace_back(setting.name, std::move(*value));
    }
  }
  return values;
}

std::string setting_text(const nlohmann::json& value) {
  if (!value.is_array()) return scalar_text(value);
  std::string text;
  for (const nlohmann::json& element : value) {
    if (&element != &value.front()) text.push_back(',');
    for (const char letter : scalar_text(element))
      text.append(letter == ',' ? "\\," : std::string(1, letter));
  }
  return text;
}

}  // namespace tensorprep
