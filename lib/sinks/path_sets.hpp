#pragma once

// Quick answers about many paths, for deciding which of a folder's older records still hold.

#include <filesystem>
#include <unordered_map>

#include "lib/sources/listing.hpp"

namespace tensorprep {

/// Says which files below a folder exist. Listing each folder once is much quicker than asking for each file.
class ExistingFiles {
 public:
  explicit ExistingFiles(const std::string& root) : root_(root) {}

  /// `path` must outlive this object.
  bool contains(std::string_view path);

 private:
  const std::string& root_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> name_hashes_;  // Sorted, for each folder.
};

/// Says whether a run reads a path, however it is spelt: as one of its inputs, or as a folder above one.
class PathsRead {
 public:
  explicit PathsRead(std::span<const Item> items);

  bool contains(const std::string& path);

 private:
  std::vector<std::string> prefixes_of(const std::string& path);

  std::filesystem::path here_ = std::filesystem::current_path();
  std::filesystem::path last_folder_;
  std::filesystem::path last_real_folder_;
  std::vector<std::string> sorted_;
};

}  // namespace tensorprep
