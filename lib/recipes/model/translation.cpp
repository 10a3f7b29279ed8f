#include "lib/recipes/model/translation.hpp"

#include <cfloat>

#include "lib/recipes/setting_kinds.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

using nlohmann::json;

namespace {

[[noreturn]] void refuse_value(std::string_view key, const json& value, std::string_view kind) {
  require(!value.is_null(), "it has no {}", key);
  fail("its {} is {}, not {}", key, excerpt(value.dump()), kind);
}

}  // namespace

bool Translation::is_on(const std::string& key) {
  understood.insert(key);
  if (has(key) && !config[key].is_boolean()) refuse_value(key, config[key], "true or false");
  return has(key) && config[key] == true;
}

double Translation::number(std::string_view path) {
  std::string_view member = path;
  const std::string key(take_until(member, '.'));
  const json value = member.empty() ? config.value(key, json()) : size_dictionary(key).value(member, json());
  if (!value.is_number()) refuse_value(path, value, "a number");
  return value;
}

int Translation::length(std::string_view path) {
  const double value = number(path);
  if (value < 1 || value > kLongestSide) refuse_value(path, value, "a length");
  return static_cast<int>(value);
}

const json& Translation::size_dictionary(const std::string& key) {
  json& size = config[key];
  if (size.is_array() && size.size() == 2) size = {{"height", size[0]}, {"width", size[1]}};
  if (size.is_number()) {
    const bool is_square = key != "size" || is_on("default_to_square");
    size = is_square ? json{{"height", size}, {"width", size}} : json{{"shortest_edge", size}};
  }
  if (!size.is_object()) refuse_value(key, size, "a size");
  for (auto entry = size.begin(); entry != size.end();)
    entry = entry->is_null() ? size.erase(entry) : std::next(entry);
  return size;
}

bool Translation::size_has(const std::string& key, std::initializer_list<const char*> keys) {
  const json& size = size_dictionary(key);
  return size.size() == keys.size() &&
         std::ranges::all_of(keys, [&](const char* name) { return size.contains(name); });
}

Size Translation::size(const std::string& key) {
  if (!size_has(key, {"height", "width"})) refuse_size(key);
  return {length(key + ".width"), length(key + ".height")};
}

void Translation::refuse_size(const std::string& key) {
  fail("a {} of {} cannot be reproduced", key, excerpt(config[key].dump()));
}

std::array<double, 3> Translation::per_channel(const std::string& key) const {
  const json value = config.value(key, json());
  const json list = value.is_number() ? json{value, value, value} : value;
  const auto is_usable = [](const json& element) {
    return element.is_number() && std::abs(element.get<double>()) <= FLT_MAX;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_usable))
    refuse_value(key, value, "numbers");
  if (list.size() != 3) refuse_value(key, value, "one value for each of three channels");
  return list.get<std::array<double, 3>>();
}

std::string Translation::filled(std::string_view pattern) {
  std::string text(take_until(pattern, '{'));
  while (!pattern.empty()) {
    double product = 1;
    for (const std::string_view path : split(take_until(pattern, '}'), '*')) product *= number(path);
    text.append(fmt::format("{}", product)).append(take_until(pattern, '{'));
  }
  return text;
}

std::string size_text(Size size) { return fmt::format("{}x{}", size.width, size.height); }

std::string channels_text(const std::array<double, 3>& values) {
  return fmt::format("{},{},{}", static_cast<float>(values[0]), static_cast<float>(values[1]),
                     static_cast<float>(values[2]));
}

std::string spelled_settings(const SettingTexts& settings) {
  std::string text;
  for (const auto& [name, value] : settings) {
    text.append(text.empty() ? "" : " ").append(spelled_setting(name));
    if (value != "true") text.append(value.starts_with('-') ? "=" : " ").append(value);
  }
  return text;
}

}  // namespace tensorprep
