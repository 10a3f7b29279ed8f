#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "lib/codecs/tensor/array.hpp"

namespace tensorprep {

/// What a manifest says of one file.
struct Recorded {
  std::shared_ptr<const nlohmann::json> settings;
  std::vector<ArrayInfo> arrays;
  bool is_first = true;  ///< It is the first file of its record, and no later array of another file's.
  std::string manifest;  ///< Its path, if the run cut its pictures into slices or boxes.
};

/// Finds the manifests of result files, and reads each once.
class ManifestIndex {
 public:
  /// Looks beside the file, and then in each folder above it. Null if no manifest lists it.
  const Recorded* find(const std::string& path);

  /// Whether a manifest beside an archive lists members of it.
  bool lists_archive(const std::string& path);

 private:
  using Files = std::map<std::string, Recorded>;

  const Files& files_of(const std::string& manifest);
  const std::vector<std::string>& manifests_in(const std::filesystem::path& folder);

  std::map<std::string, Files> manifests_;
  std::map<std::string, std::vector<std::string>> folders_;
};

}  // namespace tensorprep
