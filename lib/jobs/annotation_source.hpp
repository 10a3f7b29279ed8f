#pragma once

#include "lib/batch/input_stamp.hpp"
#include "lib/codecs/labels/coco_file.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

/// One annotation file, with its annotations sorted to their images.
struct AnnotationSource {
  CocoFile coco;
  InputStamp stamp;
  std::vector<std::vector<std::uint32_t>> by_image;  ///< In file order.
  std::vector<bool> repeats_an_id;                   ///< For each annotation.
  Warnings warnings;                                 ///< About the file as a whole.
  std::size_t warned_image = 0;                      ///< Whose record carries those.
};

/// `dataset` gives a results list its images and categories; without one they come from the results
/// themselves.
/// @throws Error if the file cannot be used at all.
AnnotationSource read_annotation_source(const std::string& path, const CocoFile* dataset);

/// A path that stays inside the output folder, whatever `file_name` holds. Empty if nothing of it is left.
std::string safe_relative_path(std::string_view file_name);

}  // namespace tensorprep
