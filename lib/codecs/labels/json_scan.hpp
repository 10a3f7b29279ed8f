#pragma once

// Reading simdjson's values as leniently as annotation tools write them.

#include <simdjson.h>

#include <optional>
#include <string>

#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

using JsonValue = simdjson::ondemand::value;

/// The first character says what a value is, even Python's bare `NaN`, which simdjson has no type for.
inline char first_letter(JsonValue& value) { return value.raw_json_token().front(); }

/// A scalar as it was written, without quotes; escapes stay.
inline std::string_view scalar_text(JsonValue& value) {
  const std::string_view token = trimmed(value.raw_json_token());
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

/// Takes `6` and `"6"` alike.
inline std::optional<double> number_of(JsonValue& value) { return parse_real<double>(scalar_text(value)); }

/// Passes over a value at `depth`, holding it to the nesting limit.
inline void skip_value(JsonValue value, int depth) {  // NOLINT(misc-no-recursion)
  const char letter = first_letter(value);
  if (letter != '[' && letter != '{') return;
  require(depth < kMaxJsonDepth, "its JSON nests more than {} levels deep", kMaxJsonDepth);
  if (letter == '[') {
    for (JsonValue element : value.get_array()) skip_value(element, depth + 1);
  } else {
    for (simdjson::ondemand::field field : value.get_object()) skip_value(field.value(), depth + 1);
  }
}

/// Calls `read(key, value)` for each member, and passes over those for which it returns false.
template <class Read>
void read_members(simdjson::ondemand::object object, int depth, const Read& read) {
  for (auto field : object) {
    const std::string_view key = field.unescaped_key();
    JsonValue value = field.value();
    if (!read(key, value)) skip_value(value, depth);
  }
}

}  // namespace tensorprep
