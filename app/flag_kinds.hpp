#pragma once

// The kinds of value that flags take. Each builder makes a setting; `for_the_run` makes it a mere option.

#include <algorithm>
#include <span>

#include "app/command.hpp"
#include "lib/common/named.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

constexpr int kLongestSide = 1 << 28;

std::int64_t whole_number(std::string_view text, std::int64_t least, std::int64_t most);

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

bool truth_value(std::string_view text);

inline Flag for_the_run(Flag flag, char letter = 0) {
  flag.get = nullptr;
  flag.letter = letter;
  return flag;
}

/// With `inverted`, giving the switch makes `target` false.
Flag switch_flag(std::string name, std::string help, bool& target, bool inverted = false);

Flag path_flag(std::string name, std::string value_name, std::string help,
               std::optional<std::string>& target);

/// Is off while 0, if `least` allows that.
template <class Whole>
Flag whole_flag(std::string name, std::string help, Whole& target, std::int64_t least, std::int64_t most) {
  return {std::move(name), "N", std::move(help),
          [&target, least, most](std::string_view text) {
            target = static_cast<Whole>(whole_number(text, least, most));
          },
          [&target] { return target == 0 ? std::nullopt : std::optional(to_json(target)); }};
}

/// Hands the value that was named to `take`.
template <class Value, class Take>
Flag named_flag(const std::string& name, const std::string& help, const Names<Value>& names,
                const Take& take) {
  return {.name = name,
          .value_name = "NAME",
          .help = fmt::format("{}: {}", help, list_names(names)),
          .set = [take, names](std::string_view text) { take(value_named(names, text)); },
          .choices = list_names(names, " ")};
}

template <class Value>
Flag choice_flag(const std::string& name, const std::string& help, Value& target, const Names<Value>& names) {
  Flag flag = named_flag(name, help, names, [&target](const Value& value) { target = value; });
  flag.get = [&target, names] { return to_json(name_of(names, target)); };
  return flag;
}

template <std::size_t kCount>
Flag reals_flag(std::string name, std::string value_name, std::string help,
                std::array<float, kCount>& target) {
  const auto set = [&target](std::string_view text) {
    const std::vector<double> numbers = real_numbers(text, kCount);
    std::transform(numbers.begin(), numbers.end(), target.begin(),
                   [](double number) { return static_cast<float>(number); });
  };
  return {std::move(name), std::move(value_name), std::move(help), set,
          [&target] { return to_json(target); }};
}

/// Also runs `effect` whenever the flag is set.
Flag and_then(Flag flag, const std::function<void()>& effect);

/// Is a setting only while `applies` says so.
Flag only_when(Flag flag, const std::function<bool()>& applies);

}  // namespace tensorprep
