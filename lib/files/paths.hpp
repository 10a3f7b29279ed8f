#pragma once

// The parts of a path, taken as text. No file is asked.

#include <string_view>

namespace tensorprep {

inline std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// The last extension with its dot, or nothing.
inline std::string_view extension_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 || name == ".." ? "" : name.substr(dot);
}

inline std::string_view without_extension(std::string_view path) {
  return path.substr(0, path.size() - extension_of(path).size());
}

}  // namespace tensorprep
