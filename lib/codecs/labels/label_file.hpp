#pragma once

// The one table of label formats, and the call that reads a file of any of them.

#include "lib/codecs/labels/labels.hpp"
#include "lib/common/limits.hpp"
#include "lib/common/named.hpp"

namespace tensorprep {

struct LabelFormatTraits {
  LabelFormat format;
  std::string_view name;
  std::string_view description;      ///< Follows "it is".
  std::string_view extension;        ///< Of the files that a folder is read for.
  std::string_view object_noun;      ///< What comes before an object's id in a message.
  Fill fill = Fill::pycocotools;     ///< Its own tool's rule for polygons.
  bool draws_in_file_order = false;  ///< Otherwise its tool puts the smallest object on top.
  /// A file describes one image, which is named after it. Classes then come from outside the files.
  bool has_file_for_each_image = false;
  bool stores_pixels = false;     ///< Objects are parts of a PNG, so none is a polygon and no two overlap.
  bool is_drawn_upright = false;  ///< Its tool turns a picture by its EXIF tag before labels are drawn on it.
};

const LabelFormatTraits& traits_of(LabelFormat format);
Names<LabelFormat> label_format_names();

struct LabelReading {
  std::optional<LabelFormat> format;  ///< Without it, the content tells.
  std::int64_t max_pixels = kDefaultMaxPixels;
  bool skips_pixels = false;  ///< A label PNG gives only its size and its bits, and no objects.
};

/// @throws InputError if a file that begins with `start` can be none of the wanted formats.
void check_start_of_labels(std::string_view start, const LabelReading& reading);

/// `file` is followed by `kReadPadding` bytes. @throws InputError
LabelSet read_labels(const Bytes& file, const LabelReading& reading);

}  // namespace tensorprep
