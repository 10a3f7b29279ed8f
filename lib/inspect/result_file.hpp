#pragma once

// Tensor files and PNG masks, ours or anyone's, as arrays.

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/tensor/container.hpp"
#include "lib/common/warnings.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/inspect/manifest_index.hpp"
#include "lib/inspect/readers/archive_reader.hpp"

namespace tensorprep {

/// What the user says a headerless file holds.
struct RawLayout {
  std::optional<Element> element;
  std::optional<Shape> shape;
};

struct ResultArray : StoredArray {
  std::string path;
  Format format = Format::bin;
  bool is_untyped = false;  ///< A headerless file of unknown shape, and so far only bytes.
  std::shared_ptr<const nlohmann::json> settings;  ///< Of the run that wrote it, if a manifest says.

  /// How messages name it.
  [[nodiscard]] std::string label() const { return holds_many(format) ? path + ":" + info.name : path; }
  [[nodiscard]] std::string setting(const char* name) const;
};

/// All of these throw Error with the path and the cause.
class ResultReader {
 public:
  /// With `wanted`, the other members of an archive that holds it need not be readable.
  explicit ResultReader(RawLayout raw, std::optional<std::string> wanted = {})
      : raw_(std::move(raw)), wanted_(std::move(wanted)) {}

  /// The file's arrays, by name. It is an error if nothing says what a headerless file holds.
  std::vector<ResultArray> open(const std::string& path);

  /// Such a file stays untyped instead.
  std::vector<ResultArray> open_loosely(const std::string& path) { return open_loosely(path, raw_); }

  /// Types an untyped array by the user's word, or else like `model`, which may be null.
  void give_type(ResultArray& array, const ArrayInfo* model) const;

  /// With the arrays of `out.NAME.bin` beside `out.bin`.
  std::vector<ResultArray> open_with_siblings(const std::string& path);

  /// The paths of a folder's or an archive's tensor and PNG files below it, in byte order. Without
  /// `siblings`, `a.coords.npy` is left to `a.npy`.
  std::vector<std::string> list(const std::string& folder, bool siblings, Warnings& warnings);

  [[nodiscard]] bool is_described(const std::string& path) {
    return raw_.element || raw_.shape || manifests_.find(path) != nullptr;
  }

  ManifestIndex& manifests() { return manifests_; }

 private:
  std::vector<ResultArray> open_loosely(const std::string& path, const RawLayout& raw);

  /// Whether `path`, which is named like `a.boxes.npy`, holds an array of the result in `a.npy`. It may
  /// instead be the result of an input named `a.boxes.jpg`.
  bool is_sibling(const std::string& path);

  RawLayout raw_;
  std::optional<std::string> wanted_;
  ManifestIndex manifests_;
};

/// Types an untyped `out.coords.bin` or its like as we would have written it, in `rows` rows if they divide
/// it.
void give_usual_type(ResultArray& later, std::int64_t rows);

/// Whether `path` is a folder or an archive.
inline bool holds_files(const std::string& path) { return is_folder(path) || is_archive(path); }

inline std::string path_below(const std::string& folder, const std::string& name) {
  return with_slash(folder) + name;
}

/// By its first bytes. @throws Error without the path.
Recognised recognise_file(const std::string& path);

/// Null if there is none.
const ResultArray* find_array(std::span<const ResultArray> arrays, std::string_view name);

/// The one named, or else the one that the others only describe.
const ResultArray& main_array(std::span<const ResultArray> arrays, const std::optional<std::string>& name);

}  // namespace tensorprep
