#pragma once

#include "lib/codecs/labels/label_file.hpp"
#include "lib/common/warnings.hpp"
#include "lib/sources/input_stamp.hpp"
#include "lib/sources/item.hpp"

namespace tensorprep {

/// One annotation file, with its annotations sorted to their images.
struct AnnotationFile {
  LabelSet labels;
  InputStamp stamp;
  std::set<LabelId> used_categories;
  std::vector<std::vector<std::uint32_t>> by_image;  ///< In file order.
  Warnings warnings;                                 ///< About the file as a whole.
};

/// @throws InputError
LabelSet read_label_set(const std::string& path);

/// `input` is read by its path, unless it has content. `dataset` gives a results list its images and
/// categories; without one they come from the results themselves.
/// @throws Error if the file cannot be used at all.
AnnotationFile read_annotation_file(const Entry& input, LabelReading reading, const LabelSet* dataset);

/// One image of a panoptic file, as if it had a file of its own. `png_path` is empty if the image has no
/// annotation. @throws InputError naming the PNG.
AnnotationFile read_panoptic_image(const AnnotationFile& whole, std::size_t image,
                                   const std::string& png_path, std::int64_t max_pixels);

}  // namespace tensorprep
