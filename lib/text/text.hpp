#pragma once

#include <fast_float/fast_float.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorprep {

constexpr bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// Removes a UTF-8 byte order mark. @throws Error if the mark is that of UTF-16.
std::string_view without_bom(std::string_view text);

/// @throws Error if the lines end with CR alone, which would make them all one.
void check_line_ends(std::string_view text);

/// Removes and returns `text` up to the first `separator`, which is dropped.
std::string_view take_until(std::string_view& text, char separator);

std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_words(std::string_view text);

std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view digits);

/// Text with each byte of a control character as `\xNN`, and a newline as `\n`, so that a name cannot break a
/// line or steer the terminal.
std::string printable(std::string_view text);

/// Such as "1 image" or "2 images".
std::string counted(std::size_t count, std::string_view noun);

/// Such as "a, b and 7 more", for a message that must stay short.
std::string first_few(const std::vector<std::string>& names, std::size_t max_named);

/// Text from a file, made short and printable enough for a message.
std::string excerpt(std::string_view text);

/// Reads a number from the start of [`first`, `last`). Returns its end, or null if there is none.
template <class Real>
const char* scan_number(const char* first, const char* last, Real& value) {
  if (last - first > 1 && first[0] == '+' && first[1] != '-') ++first;
  const auto [end, error] = fast_float::from_chars(first, last, value);
  return error == std::errc::invalid_argument ? nullptr : end;
}

/// The number that is the whole of `text`.
template <class Real>
std::optional<Real> parse_real(std::string_view text) {
  Real value{};
  const char* end = text.data() + text.size();
  if (text.empty() || scan_number(text.data(), end, value) != end) return std::nullopt;
  return value;
}

/// Also takes `10.0` and `1e3`.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace tensorprep
