#include "lib/files/paths.hpp"

#include <algorithm>

#include "lib/text/text.hpp"

namespace tensorprep {

std::string safe_relative_path(std::string_view name) {
  std::string plain(name);
  std::replace(plain.begin(), plain.end(), '\\', '/');
  std::replace(plain.begin(), plain.end(), '\0', '_');
  std::string path;
  for (const std::string_view part : split(plain, '/')) {
    const bool is_drive = path.empty() && part.size() == 2 && part[1] == ':';
    if (part.find_first_not_of('.') == std::string_view::npos || is_drive || part == ".tensorprep") continue;
    path.append(path.empty() ? "" : "/").append(part);
  }
  return path;
}

bool has_extension(std::string_view path, std::span<const std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(extension_of(path))) != 0;
}

bool is_named_as_archive(std::string_view path) {
  const std::string extensions = lower_case(path.substr(without_archive_extension(path).size()));
  return extensions == ".tar" || extensions == ".tar.gz" || extensions == ".tgz";
}

std::string_view without_archive_extension(std::string_view path) {
  const std::string_view stem = without_extension(path);
  return lower_case(path).ends_with(".tar.gz") ? without_extension(stem) : stem;
}

}  // namespace tensorprep
