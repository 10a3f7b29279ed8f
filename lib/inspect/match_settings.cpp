#include "lib/inspect/match_settings.hpp"

#include <nlohmann/json.hpp>

#include "lib/recipes/image/image_table.hpp"
#include "lib/recipes/image/presets.hpp"

namespace tensorprep {
namespace {

/// Each setting as a user would give it, with one value where all channels have the same.
SettingTexts values_of(const MatchSettings& settings) {
  ImageTable table(settings.image.framing);
  table.settings = {.image = settings.image, .size_rule = settings.size_rule};
  SettingTexts values;
  for (const auto& [name, recorded] : recorded_settings(table.groups)) {
    const nlohmann::json value = nlohmann::json::parse(recorded.text);
    const bool is_uniform =
        value.is_array() && std::count(value.begin(), value.end(), value.front()) == std::ssize(value);
    values[name] = setting_text(is_uniform ? value.front() : value);
  }
  return values;
}

/// The check is made on the settings as they will be printed.
bool reproduces(const SettingTexts& values, const Match& match, std::span<const Example> examples) try {
  ImageTable table(match.settings.image.framing);
  apply_settings(table.groups, values);
  table.settle();
  table.check_conversion();
  const MatchSettings settings{table.settings.image, table.settings.size_rule};
  return std::ranges::equal(examples, match.tensors, [&](const Example& example, const Array& tensor) {
    const Size canvas = settings.place(example.source.picture(settings.image).size).canvas;
    return settings.image.dtype == match.settings.image.dtype &&
           std::ranges::equal(tensor_shape(settings.image, canvas, 1), tensor.info.shape) &&
           example.source.render(settings).data.text() == tensor.data.text();
  });
} catch (const Error&) {
  return false;
}

}  // namespace

SettingTexts fewest_settings(const Match& match, std::span<const Example> examples) {
  const Names<Preset>& presets = presets_of(match.settings.image.framing);
  const SettingTexts wanted = values_of(match.settings);
  const std::string off = "0";
  std::optional<SettingTexts> shortest;
  for (const auto& [preset, row] : presets) {
    if (row.more.contains("views") || row.more.contains("patches")) continue;
    const SettingTexts given = values_of({row.settings});
    SettingTexts values{{"preset", std::string(preset)}};
    for (const auto& [name, value] : wanted) {
      if (!given.contains(name) || given.at(name) != value) values[name] = value;
    }
    for (const char* name : {"stride", "max-side"}) {
      if (given.contains(name) && !wanted.contains(name)) values[name] = off;
    }
    for (const char* name : {"antialias", "fused-rescale"}) {
      if (given.contains(name) && !wanted.contains(name)) values[name] = "false";
    }
    if (!wanted.contains("size") && !wanted.contains("short-side")) values["short-side"] = off;  // No resize.
    if (!reproduces(values, match, examples)) continue;
    SettingTexts own_conversion = values;
    for (const char* name : {"divisor", "multiplier", "mean", "std", "reciprocal-std", "fused-rescale"})
      own_conversion.erase(name);
    if (reproduces(own_conversion, match, examples)) values = own_conversion;
    for (const auto& [name, value] : SettingTexts(values)) {
      if (name == "preset") continue;
      values.erase(name);
      if (!reproduces(values, match, examples)) values[name] = value;
    }
    if (!shortest || values.size() < shortest->size()) shortest = values;
    if (shortest->size() == 1) break;
  }
  require(shortest.has_value(), "no exact match: the nearest settings cannot be spelt");
  if (shortest->at("preset") == presets.front().name) shortest->erase("preset");
  return *shortest;
}

}  // namespace tensorprep
