#pragma once

// The kinds of value that settings take, and a builder of rows for each kind.

#include <algorithm>
#include <span>

#include "lib/common/named.hpp"
#include "lib/recipes/setting.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

constexpr int kLongestSide = 1 << 28;

std::int64_t whole_number(std::string_view text, std::int64_t min, std::int64_t max);

/// Finite; a fraction such as 1/255 is worked out in f64.
double real_number(std::string_view text);

/// Splits at commas; `\,` is a comma within an element.
std::vector<std::string> untrimmed_comma_list(std::string_view text);
/// The same, without the spaces around each element.
std::vector<std::string> comma_list(std::string_view text);
std::vector<double> real_numbers(std::string_view text, std::size_t count);

/// `N` or `WxH`.
Size size_value(std::string_view text);
std::optional<Json> size_json(const std::optional<Size>& size);

/// Bytes, or a number before K, M, G or T, which are powers of 1024.
std::uint64_t byte_size_value(std::string_view text);

bool truth_value(std::string_view text);

/// For a setting that cannot change the bytes of a result, and so stays out of the manifest.
inline Setting unrecorded(Setting row, char letter = 0) {
  row.get = nullptr;
  row.letter = letter;
  return row;
}

/// With `inverted`, giving the switch makes `target` false.
Setting switch_setting(std::string name, std::string help, bool& target, bool inverted = false);

Setting path_setting(std::string name, std::string value_name, std::string help,
                     std::optional<std::string>& target);

/// An integer setting. If `min` is 0, the value 0 turns the feature off.
template <class Whole>
Setting whole_setting(std::string name, std::string help, Whole& target, std::int64_t min, std::int64_t max) {
  return {std::move(name), "N", std::move(help),
          [&target, min, max](std::string_view text) {
            target = static_cast<Whole>(whole_number(text, min, max));
          },
          [&target] { return target == 0 ? std::nullopt : std::optional(to_json(target)); }};
}

/// Hands the value that was named to `take`.
template <class Value, class Take>
Setting named_setting(const std::string& name, const std::string& help, const Names<Value>& names,
                      const Take& take) {
  return {.name = name,
          .value_name = "NAME",
          .help = fmt::format("{}: {}", help, list_names(names)),
          .set = [take, names](std::string_view text) { take(value_named(names, text)); },
          .choices = list_names(names, " ")};
}

template <class Value>
Setting choice_setting(const std::string& name, const std::string& help, Value& target,
                       const Names<Value>& names) {
  Setting row = named_setting(name, help, names, [&target](const Value& value) { target = value; });
  row.get = [&target, names] { return to_json(name_of(names, target)); };
  return row;
}

template <std::size_t kCount>
Setting reals_setting(std::string name, std::string value_name, std::string help,
                      std::array<float, kCount>& target) {
  const auto set = [&target](std::string_view text) {
    const std::vector<double> numbers = real_numbers(text, kCount);
    std::transform(numbers.begin(), numbers.end(), target.begin(),
                   [](double number) { return static_cast<float>(number); });
  };
  return {std::move(name), std::move(value_name), std::move(help), set,
          [&target] { return to_json(target); }};
}

/// Also runs `effect` whenever the setting is applied.
Setting and_then(Setting row, const std::function<void()>& effect);

/// The setting is recorded only while `applies` says so.
Setting only_when(Setting row, const std::function<bool()>& applies);

/// For every setting that release 1.0 did not have. It is recorded only when it is not at the value that it
/// has now, so the manifests and config files of runs that do not use it stay as they were.
Setting added_after_1_0(Setting row);

Setting max_pixels_setting(std::int64_t& target);

}  // namespace tensorprep
