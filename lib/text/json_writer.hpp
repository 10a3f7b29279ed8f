#pragma once

// JSON that is only ever written: a record for each of a million inputs needs no tree.

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>

namespace tensorprep {

/// Text that is JSON already.
struct Json {
  std::string text;
};

/// Bytes that are not UTF-8 become U+FFFD.
Json to_json(std::string_view text);

inline Json to_json(Json json) { return json; }

template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
Json to_json(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (!std::isfinite(number)) return {"null"};
  }
  return {fmt::format("{}", number)};
}

/// A list of what `describe` gives for each element.
template <class List, class Describe = std::identity,
          class = decltype(std::begin(std::declval<const List&>())),
          class = std::enable_if_t<!std::is_convertible_v<List, std::string_view>>>
Json to_json(const List& list, const Describe& describe = {}) {
  std::string text = "[";
  for (const auto& value : list)
    text.append(text.size() > 1 ? "," : "").append(to_json(describe(value)).text);
  return {text + "]"};
}

class JsonObject {
 public:
  /// `key` is one of the program's own words, which needs no escaping.
  template <class Value>
  JsonObject& add(std::string_view key, const Value& value) {
    members_.append(members_.empty() ? "\"" : ",\"").append(key).append("\":").append(to_json(value).text);
    return *this;
  }

  /// A name that is not UTF-8 is also given in hexadecimal, as `key`_bytes.
  JsonObject& add_path(std::string_view key, std::string_view path);
  JsonObject& add_all(const JsonObject& other);

  [[nodiscard]] Json json() const { return {"{" + members_ + "}"}; }

 private:
  std::string members_;
};

}  // namespace tensorprep
