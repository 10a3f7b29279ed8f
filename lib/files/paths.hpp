#pragma once

// The parts of a path, taken as text. No file is asked.

#include <span>
#include <string>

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

/// A folder's path in the form that the names below it can be appended to.
inline std::string with_slash(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + '/';
}

/// A path that stays inside an output folder, whatever `name` holds. Empty if nothing of it is left.
std::string safe_relative_path(std::string_view name);

/// Whether its extension, in lower case, is among these.
bool has_extension(std::string_view path, std::span<const std::string_view> extensions);

/// Whether it ends with `.tar`, `.tar.gz` or `.tgz`.
bool is_named_as_archive(std::string_view path);

/// As `without_extension`, but `.tar.gz` counts as one.
std::string_view without_archive_extension(std::string_view path);

}  // namespace tensorprep
