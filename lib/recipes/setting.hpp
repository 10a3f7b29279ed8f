#pragma once

// Each setting of a job is declared once, as a row of that job's table. The flags, config files, help, the
// manual page, the manifest, `match`, `preview`, `make_recipe` and Python all work from these rows.

#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "lib/common/warnings.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

struct Setting {
  std::string name;
  std::string value_name;                     ///< Empty for a switch, which is set to "true" or "false".
  std::string help;                           ///< It names other settings as messages do, between backticks.
  std::function<void(std::string_view)> set;  ///< @throws Error if the value is wrong.
  /// The value to record, or none while the setting is off. It is null for a setting that cannot change a
  /// result's bytes.
  std::function<std::optional<Json>()> get;
  char letter = 0;                 ///< Of its short flag, if it has one.
  bool is_starting_point = false;  ///< It is applied before all others, as a preset is.
  std::string choices;             ///< For shells to complete, with spaces between.
  /// What a manifest that does not mention the setting means by that.
  std::optional<Json> unrecorded_default;
  bool is_hidden = false;  ///< Help leaves it out, because it is another command's.
};

struct SettingGroup {
  std::string title;
  std::vector<Setting> settings;  ///< Applied in this order, in whatever order they were given.
};

/// Values by the names of their settings, spelt as on the command line.
using SettingTexts = std::map<std::string, std::string>;

/// A setting that has no effect is wrong usage, unless release 1.0 accepted it in such a run.
enum class WhenIdle { hint, refuse };

/// Settings that have no effect in some runs.
struct IdleSettings {
  std::string_view names;  ///< With spaces between.
  bool are_idle;
  std::string reason;  ///< Follows "has no effect".
  WhenIdle treatment = WhenIdle::hint;
};

/// The rows of one job. A subclass holds the values that they read and write.
class SettingsTable {
 public:
  SettingsTable() = default;
  virtual ~SettingsTable() = default;
  SettingsTable(const SettingsTable&) = delete;
  SettingsTable& operator=(const SettingsTable&) = delete;

  /// Completes the values once every setting is applied. @throws Error if they contradict each other.
  virtual void settle() = 0;
  [[nodiscard]] virtual std::vector<IdleSettings> idle_settings() const = 0;

  std::vector<SettingGroup> groups;
  std::vector<std::string> side_inputs;  ///< The files that settings name.
  Warnings warnings;                     ///< About the settings themselves.
  /// The settings that the user chose by hand. Only these count as idle, since a printed config
  /// has them all.
  std::set<std::string, std::less<>> chosen;
};

/// The hints about those of the table's chosen settings that these rows call idle.
/// @throws SettingError for one that is refused instead.
Warnings idle_hints(const SettingsTable& table, std::span<const IdleSettings> rows);

/// Null if there is none.
const Setting* find_setting(std::span<const SettingGroup> groups, std::string_view name);

/// Applies either the starting points among `values`, or the others. A name that has no row is left alone.
/// @throws SettingError naming the setting; if the values come from a file, `origin` is its path.
void apply_settings(std::span<const SettingGroup> groups, const SettingTexts& values, bool starting_points,
                    std::string_view origin = {});

/// Applies the starting points, and then the others.
void apply_settings(std::span<const SettingGroup> groups, const SettingTexts& values);

/// The same, with `given` overriding the values of a config file. The starting points of both come first, so
/// a given preset does not undo the file's other settings.
void apply_over_config(std::span<const SettingGroup> groups, const SettingTexts& given,
                       const SettingTexts& stored, std::string_view config_path);

/// The settings that a manifest records, with their values.
std::vector<std::pair<std::string, Json>> recorded_settings(std::span<const SettingGroup> groups);

/// A recorded value as `Setting::set` takes it.
std::string setting_text(const nlohmann::json& value);

}  // namespace tensorprep
