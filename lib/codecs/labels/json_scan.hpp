#pragma once

// Reading simdjson's values as leniently as annotation tools write them.

#include <simdjson.h>

#include <functional>
#include <optional>
#include <string>

#include "lib/common/bytes.hpp"
#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

static_assert(kReadPadding >= simdjson::SIMDJSON_PADDING);

using JsonValue = simdjson::ondemand::value;

constexpr int kEntryDepth = 3;  ///< Of a member of an entry of a list in the top object.

/// The first character says what a value is, even Python's bare `NaN`, which simdjson has no type for.
inline char first_letter(JsonValue& value) { return value.raw_json_token().front(); }

/// A scalar as it was written, without quotes; escapes stay.
inline std::string_view scalar_text(JsonValue& value) {
  const std::string_view token = trimmed(value.raw_json_token());
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

/// Takes `6` and `"6"` alike.
inline std::optional<double> number_of(JsonValue& value) { return parse_real<double>(scalar_text(value)); }

/// Takes `true` and any number but 0, with or without quotes.
inline bool truth_of(JsonValue& value) {
  return lower_case(scalar_text(value)) == "true" || number_of(value).value_or(0) != 0;
}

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

/// A string, or a number as its digits; empty for anything else.
inline std::string text_of(JsonValue& value) {
  const char letter = first_letter(value);
  if (letter == '"') return std::string(value.get_string().value());
  skip_value(value, kEntryDepth);
  return letter == '-' || (letter >= '0' && letter <= '9') ? std::string(scalar_text(value)) : "";
}

inline std::string_view raw_text_of(JsonValue& value) {
  if (first_letter(value) == '[') return value.get_array().value().raw_json().value();
  if (first_letter(value) == '{') return value.get_object().value().raw_json().value();
  return trimmed(value.raw_json_token());
}

/// @throws InputError unless it is a number within the limit.
double coordinate_of(JsonValue& value);

/// Has `read` go through the whole document in `text`, which is followed by `kReadPadding` bytes.
/// @throws InputError with the place of a fault, in lines that count from `file_start`.
void read_json_text(std::string_view text, const char* file_start,
                    const std::function<void(simdjson::ondemand::document&)>& read);

/// Parses the text of an outline, which lies within a padded file. `subject` is what a message calls it.
template <class Read>
auto read_outline_text(std::string_view text, std::string_view subject, const Read& read) {
  thread_local simdjson::ondemand::parser parser;
  try {
    simdjson::ondemand::document document =
        parser.iterate(text.data(), text.size(), text.size() + kReadPadding);
    return read(document);
  } catch (const simdjson::simdjson_error& error) {
    fail("{} is malformed: {}", subject, error.what());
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
