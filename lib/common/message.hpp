#pragma once

// The library's messages put a setting's name between backticks, as in "`max-pixels` raises the limit". A
// client may have its own word for it, such as a flag. Only the message's pattern is respelled, so a user's
// text in it stays as it is.

#include <fmt/format.h>

#include <string>

namespace tensorprep {

using SettingSpelling = std::string (*)(std::string_view name);

/// From now on, `spelling` replaces each name and its backticks. Each program or module has its own copy of
/// this choice.
void spell_settings_with(SettingSpelling spelling);

std::string with_settings_spelled(std::string_view text);

inline std::string spelled_setting(std::string_view name) {
  return with_settings_spelled(fmt::format("`{}`", name));
}

/// The text of a `fmt::format_string`. fmt 9 offers it only through a conversion, which fmt 12 deprecates.
template <class Pattern>
std::string_view text_of_pattern(const Pattern& pattern) {
#if FMT_VERSION >= 100000
  const fmt::string_view text = pattern.get();
#else
  const fmt::string_view text = pattern;
#endif
  return {text.data(), text.size()};
}

/// As `fmt::format`, with the names of settings in the client's spelling.
template <class... Args>
std::string message(fmt::format_string<Args...> pattern, Args&&... args) {
  return fmt::vformat(with_settings_spelled(text_of_pattern(pattern)), fmt::make_format_args(args...));
}

}  // namespace tensorprep
