#pragma once

#include <functional>

#include "lib/common/warnings.hpp"
#include "lib/files/read_file.hpp"

namespace tensorprep {

/// What a walk through a folder asks and reports. Every path begins with that of the folder.
struct FolderVisitor {
  /// Whether a file of this name would be read.
  std::function<bool(std::string_view name)> wants;
  /// Receives each wanted file. A broken link of a wanted name is included, so that it fails in its turn.
  std::function<void(std::string path)> found;
  /// Receives a folder that cannot be listed, and the cause.
  std::function<void(const std::string& path, const std::string& cause)> unreadable;
  /// May be empty. Receives each file that is not wanted.
  std::function<void(std::string path)> passed_over;
  /// May be empty. Is asked before each folder below the first is entered.
  std::function<bool(const FileIdentity& folder)> enters;
};

/// Visits the files at any depth in byte order of their paths, and skips hidden names. It follows links, but
/// not back to a folder above. It warns of other broken links, and of wanted names that are pipes or devices.
void walk_folder(const std::string& folder, const FolderVisitor& visitor, Warnings& warnings);

/// Calls `take` with the name and the `d_type` of each entry. Returns false, with `errno` set, on a failure.
bool list_folder(const std::string& folder, const std::function<void(std::string_view, int type)>& take);

}  // namespace tensorprep
