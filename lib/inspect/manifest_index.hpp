#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "lib/codecs/tensor/array.hpp"

namespace tensorprep {

struct ManifestHeader {
  std::string path;
  nlohmann::json fields;
};

/// The rows that one record has written to a file.
struct RecordedRows {
  std::size_t line_offset = 0;  ///< In the manifest, in bytes.
  std::int64_t first_in_file = 0;
  std::int64_t first_in_record = 0;
};

/// What a manifest says of one file.
struct Recorded {
  std::shared_ptr<const ManifestHeader> manifest;
  std::shared_ptr<const nlohmann::json> settings;
  std::vector<ArrayInfo> arrays;
  bool is_first = true;  ///< It is the first file of its record, and no later array of another file's.
  std::vector<RecordedRows> rows;  ///< Of the array that each record lists first.
};

/// The record of one row of a file.
struct RowRecord {
  std::shared_ptr<const nlohmann::json> fields;
  std::string id;  ///< The same for all rows of one record, and for no others.
  /// A record has a row for each of its regions. If each object has its own mask, it has those rows for each
  /// object.
  std::size_t region = 0;
  std::size_t object = 0;

  /// A name or a path, such as `image`. It is empty if the record has none.
  [[nodiscard]] std::string name(const std::string& key) const;
};

/// Finds the manifests of result files, and reads each once.
class ManifestIndex {
 public:
  /// Looks beside the file, and then in each folder above it. Null if no manifest lists it.
  const Recorded* find(const std::string& path);

  /// Whether a manifest beside an archive lists members of it.
  bool lists_archive(const std::string& path);

  /// `recorded` must have rows. @throws InputError if the record is damaged.
  RowRecord record_of(const Recorded& recorded, std::int64_t row);

 private:
  using Files = std::map<std::string, Recorded>;

  const Files& files_of(const std::string& manifest);
  const std::vector<std::string>& manifests_in(const std::filesystem::path& folder);

  std::map<std::string, Files> manifests_;
  std::map<std::string, std::vector<std::string>> folders_;
  RowRecord last_record_;  // A record of many rows is parsed only once.
};

}  // namespace tensorprep
