#pragma once

// A warning says that a result is probably not what the user wants. It is recorded in the manifest, and it
// fails a strict run. A hint is for a run that may well be right, so it is only printed.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>
#include "lib/common/message.hpp"

namespace tensorprep {

struct Warning {
  std::string_view kind;  ///< The message before its details went in; repeats of a kind are summed up.
  std::string text;
  bool is_hint = false;
  /// If set, all warnings of this kind are printed as one line, which counts them for each subject.
  std::string subject;

  [[nodiscard]] const char* level() const { return is_hint ? "hint" : "warning"; }
};

using Warnings = std::vector<Warning>;

template <class... Args>
Warning& warn(Warnings& warnings, fmt::format_string<Args...> pattern, Args&&... args) {
  return warnings.emplace_back(
      Warning{text_of_pattern(pattern), message(pattern, std::forward<Args>(args)...)});
}

template <class... Args>
void hint(Warnings& warnings, fmt::format_string<Args...> pattern, Args&&... args) {
  warn(warnings, pattern, std::forward<Args>(args)...).is_hint = true;
}

/// The first entry that is not a hint, or null if there is none.
inline const Warning* first_warning(const Warnings& warnings) {
  const auto found =
      std::find_if(warnings.begin(), warnings.end(), [](const Warning& entry) { return !entry.is_hint; });
  return found == warnings.end() ? nullptr : &*found;
}

/// The texts of the warnings, without the hints.
inline std::vector<std::string_view> warning_texts(const Warnings& warnings) {
  std::vector<std::string_view> texts;
  for (const Warning& entry : warnings) {
    if (!entry.is_hint) texts.emplace_back(entry.text);
  }
  return texts;
}

}  // namespace tensorprep
