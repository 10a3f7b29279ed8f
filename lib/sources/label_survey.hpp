#pragma once

// The first reading of a run's label files, for their format, the names of their images and their categories.
// Only the first few files are kept. Each of the others is read again when its turn comes, and freed after
// it, so that a data set of a file for each image needs little memory.

#include <map>

#include "lib/sources/annotation_file.hpp"
#include "lib/sources/find_inputs.hpp"

namespace tensorprep {

struct SurveyOptions {
  std::optional<LabelFormat> format;
  std::optional<std::string> dataset;  ///< The file that gives a results list its images and categories.
  std::optional<std::string> panoptic_folder;
  std::int64_t max_pixels = kDefaultMaxPixels;
  std::uint64_t memory = UINT64_MAX;  ///< The run's budget.
  bool is_read_in_order = true;
  bool counts_objects = false;  ///< Even those of a label PNG, which must then be decoded twice.
};

/// What is known of a file throughout. One that could not be read has no images. Each image of a panoptic
/// file counts as a file of its own.
struct LabelFile {
  Entry source;  ///< It has content unless it is a file of its own.
  /// Its name with its extension, below the folder that it was found in. It is empty if the user named it.
  std::string relative_name;
  LabelFormat format = LabelFormat::coco;
  InputStamp stamp;
  std::string companions_checksum;
  std::uint64_t memory = 0;  ///< Roughly what it takes while it is loaded.
  std::vector<LabelledImage> images;
  bool lacks_image_table = false;
  std::size_t first_object = 0;  ///< The number of its first annotation, among those of all files.
  std::optional<std::size_t> objects;
  std::shared_ptr<const AnnotationFile> kept;

  std::shared_ptr<const AnnotationFile> panoptic_file;
  std::size_t panoptic_image = 0;
  std::string segment_png;
};

class LabelSurvey {
 public:
  LabelSurvey(InputOptions inputs, SurveyOptions options, const OutputPlace& output, Warnings& remarks);

  /// @throws InputError if the file is no longer what it was at the start.
  [[nodiscard]] std::shared_ptr<const AnnotationFile> read_again(const LabelFile& file) const;

  /// A run has one format, since classes and rules differ between them. Files of any other fail.
  LabelFormat format = LabelFormat::coco;
  std::vector<LabelFile> files;
  std::vector<CategoryCensus> censuses;  ///< One for each file that could be read.
  std::optional<InputStamp> dataset_stamp;
  /// The text of each `classes.txt` that lay among YOLO's labels, by how messages name the file.
  std::map<std::string, std::string> names_files;
  bool has_archives = false;

 private:
  void find_files(const InputOptions& inputs, const OutputPlace& output, Warnings& remarks);
  void set_aside_names_files();
  void read_all();
  void settle_format();
  void split_panoptic_files();

  SurveyOptions options_;
  std::optional<LabelSet> dataset_;
};

}  // namespace tensorprep
