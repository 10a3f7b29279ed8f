#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace tensorprep {

struct Warning {
  std::string_view kind;  ///< The message before its details went in; repeats of a kind are summed up.
  std::string text;
};

using Warnings = std::vector<Warning>;

template <class... Args>
void warn(Warnings& warnings, fmt::format_string<Args...> message, Args&&... args) {
  const fmt::string_view kind = message;
  warnings.push_back({{kind.data(), kind.size()}, fmt::format(message, std::forward<Args>(args)...)});
}

}  // namespace tensorprep
