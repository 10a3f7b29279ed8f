#pragma once

// COCO, LVIS and SA-1B files, and results lists. Segmentations stay text until their image is drawn,
// so that a large file needs little more memory than itself, and is parsed on every core.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/common/bytes.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// Ids are kept as text, with `6`, `6.0` and `"6"` all as "6". An absent one is empty.
using CocoId = std::string;
CocoId normalised_id(std::string text);

struct CocoImage {
  CocoId id;
  std::string file_name;
  std::int64_t width = 0;  ///< 0 if absent or no whole number.
  std::int64_t height = 0;

  friend bool operator==(const CocoImage&, const CocoImage&) = default;
};

struct CocoCategory {
  CocoId id;
  std::string name;
};

struct CocoAnnotation {
  CocoId id;
  CocoId image;
  CocoId category;
  std::string_view segmentation;            ///< Within `CocoFile::text`.
  std::optional<std::array<float, 4>> box;  ///< x0, y0, x1, y1
  double score = 0;
  bool has_score = false;
  bool is_crowd = false;
};

struct CocoFile {
  Bytes text;
  std::string path;              ///< For messages; the caller fills it in.
  bool has_image_table = false;  ///< A results list has none.
  std::vector<CocoImage> images;
  std::vector<CocoCategory> categories;
  std::vector<CocoAnnotation> annotations;
};

/// `file` is followed by `kReadPadding` bytes. @throws Error if it is not JSON of one of these kinds.
CocoFile read_coco(const Bytes& file, std::size_t piece_bytes = std::size_t{1} << 20);

}  // namespace tensorprep
