#include "lib/sinks/path_sets.hpp"

#include <algorithm>

#include "lib/files/walk_folder.hpp"

namespace tensorprep {

bool ExistingFiles::contains(std::string_view path) {
  const std::hash<std::string_view> hash;
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  const auto [entry, is_new] = name_hashes_.try_emplace(folder);
  std::vector<std::size_t>& hashes = entry->second;
  if (is_new) {
    list_folder(root_ + std::string(folder),
                [&](std::string_view name, int /*type*/) { hashes.push_back(hash(name)); });
    std::sort(hashes.begin(), hashes.end());
  }
  // A file system that ignores case may list a file under another spelling.
  return std::binary_search(hashes.begin(), hashes.end(), hash(path.substr(folder.size()))) ||
         status_of(root_ + std::string(path));
}

PathsRead::PathsRead(std::span<const Item> items) {
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index != 0 && items[index].input == items[index - 1].input) continue;
    for (std::string& prefix : prefixes_of(items[index].input)) sorted_.push_back(std::move(prefix));
  }
  std::sort(sorted_.begin(), sorted_.end());
}

bool PathsRead::contains(const std::string& path) {
  return std::ranges::any_of(prefixes_of(path), [&](const std::string& prefix) {
    const auto found = std::lower_bound(sorted_.begin(), sorted_.end(), prefix);
    return found != sorted_.end() && found->starts_with(prefix);
  });
}

/// The absolute path with a slash after it: as it is spelt and, if that differs, with the links above it
/// followed.
std::vector<std::string> PathsRead::prefixes_of(const std::string& path) {
  const std::filesystem::path whole = here_ / path;
  if (whole.parent_path() != last_folder_) {
    std::error_code unknown;
    last_folder_ = whole.parent_path();
    last_real_folder_ = std::filesystem::weakly_canonical(last_folder_, unknown);
  }
  std::vector<std::string> prefixes{(whole / "").lexically_normal()};
  if (!last_real_folder_.empty() && last_real_folder_ != last_folder_)
    prefixes.push_back(last_real_folder_ / whole.filename() / "");
  return prefixes;
}

}  // namespace tensorprep
