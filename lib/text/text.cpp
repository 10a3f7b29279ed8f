#include "lib/text/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "lib/common/require.hpp"

namespace tensorprep {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view without_bom(std::string_view text) {
  require(!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff"),
          "it is UTF-16 text; save it as UTF-8");
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

void check_line_ends(std::string_view text) {
  require(text.find('\n') != std::string_view::npos || trimmed(text).find('\r') == std::string_view::npos,
          "its lines end with CR alone; save it with LF or CRLF");
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts(std::count(text.begin(), text.end(), separator) + 1);
  for (std::string_view& part : parts) part = take_until(text, separator);
  return parts;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
    words.emplace_back(text.begin(), std::find_if(text.begin(), text.end(), is_blank));
  }
  return words;
}

std::string to_hex(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

std::string from_hex(std::string_view digits) {
  std::string bytes(digits.size() / 2, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::from_chars(&digits[2 * at], &digits[2 * at] + 2, reinterpret_cast<unsigned char&>(bytes[at]), 16);
  }
  return bytes;
}

std::string printable(std::string_view text) {
  const auto code_at = [&](std::size_t at) -> int {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  // In UTF-8 the second set of control characters, U+0080 to U+009F, takes two bytes.
  const auto starts_c1 = [&](std::size_t at) {
    return code_at(at) == 0xc2 && (code_at(at + 1) & 0xe0) == 0x80;
  };
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (code_at(at) >= ' ' && code_at(at) != 0x7f && !starts_c1(at) && !starts_c1(at - 1)) {
      shown.push_back(text[at]);
    } else {
      shown += text[at] == '\n' ? "\\n" : fmt::format("\\x{:02x}", code_at(at));
    }
  }
  return shown;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_few(const std::vector<std::string>& names, std::size_t max_named) {
  const std::span named(names.data(), std::min(names.size(), max_named));
  const std::string list = fmt::to_string(fmt::join(named, ", "));
  return named.size() == names.size() ? list
                                      : fmt::format("{} and {} more", list, names.size() - named.size());
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 32;
  std::string shown(text.substr(0, kLongest));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text.size() > kLongest ? shown + "..." : shown;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
  if (error == std::errc() && end == text.data() + text.size()) return whole;
  const std::optional<double> real = parse_real<double>(text);
  if (real && *real == std::floor(*real) && std::abs(*real) <= 0x1p53)
    return static_cast<std::int64_t>(*real);
  return std::nullopt;
}

}  // namespace tensorprep
