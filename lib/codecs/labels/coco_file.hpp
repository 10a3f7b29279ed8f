#pragma once

// COCO, LVIS and SA-1B files, and results lists. Segmentations stay text until their image is drawn,
// so that a large file needs little more memory than itself, and is parsed on every core.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/codecs/labels/labels.hpp"
#include "lib/common/bytes.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

LabelId normalised_id(std::string text);

struct CocoImage {
  LabelId id;
  std::string file_name;
  std::int64_t width = 0;  ///< 0 if absent or no whole number.
  std::int64_t height = 0;

  friend bool operator==(const CocoImage&, const CocoImage&) = default;
};

/// Its outline lies within `CocoFile::text`.
struct CocoAnnotation : LabelledObject {
  LabelId image;
};

struct CocoFile {
  Bytes text;
  bool has_image_table = false;  ///< A results list has none.
  std::vector<CocoImage> images;
  std::vector<Category> categories;
  std::vector<CocoAnnotation> annotations;
};

/// `file` is followed by `kReadPadding` bytes. @throws Error if it is not JSON of one of these kinds.
CocoFile read_coco(const Bytes& file, std::size_t piece_bytes = std::size_t{1} << 20);

}  // namespace tensorprep
