#include "lib/common/message.hpp"

#include <atomic>

namespace tensorprep {
namespace {

std::atomic<SettingSpelling> chosen_spelling = nullptr;

}  // namespace

void spell_settings_with(SettingSpelling spelling) { chosen_spelling = spelling; }

std::string with_settings_spelled(std::string_view text) {
  const SettingSpelling spelling = chosen_spelling;
  std::string spelled;
  while (spelling != nullptr) {
    const std::size_t open = text.find('`');
    const std::size_t close = open == std::string_view::npos ? open : text.find('`', open + 1);
    if (close == std::string_view::npos) break;
    spelled.append(text.substr(0, open)).append(spelling(text.substr(open + 1, close - open - 1)));
    text.remove_prefix(close + 1);
  }
  return spelled.append(text);
}

}  // namespace tensorprep
