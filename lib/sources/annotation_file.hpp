#pragma once

#include "lib/codecs/labels/labels.hpp"
#include "lib/common/warnings.hpp"
#include "lib/sources/input_stamp.hpp"

namespace tensorprep {

/// One annotation file, with its annotations sorted to their images.
struct AnnotationFile {
  LabelSet labels;
  InputStamp stamp;
  std::set<LabelId> used_categories;
  std::vector<std::vector<std::uint32_t>> by_image;  ///< In file order.
  Warnings warnings;                                 ///< About the file as a whole.
};

/// The one place that knows which label formats there are. @throws InputError
LabelSet read_label_set(const std::string& path);

/// `dataset` gives a results list its images and categories; without one they come from the results
/// themselves.
/// @throws Error if the file cannot be used at all.
AnnotationFile read_annotation_file(const std::string& path, const LabelSet* dataset);

/// A path that stays inside the output folder, whatever `file_name` holds. Empty if nothing of it is left.
std::string safe_relative_path(std::string_view file_name);

}  // namespace tensorprep
