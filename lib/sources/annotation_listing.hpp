#pragma once

#include <mutex>

#include "lib/common/limits.hpp"
#include "lib/sources/annotation_file.hpp"
#include "lib/sources/find_inputs.hpp"

namespace tensorprep {

struct AnnotationOptions {
  std::optional<std::string> dataset;  ///< The file that gives a results list its images and categories.
  bool names_by_id = false;
  std::int64_t max_pixels = kDefaultMaxPixels;
  std::uint64_t memory = UINT64_MAX;  ///< The run's budget.
  bool is_read_in_order = true;
};

/// A sample for each image of some annotation files. Every file is read at the start, for the names of its
/// images and its categories. Only the first few are kept. Each of the others is read again when its turn
/// comes, and freed after it, so that a data set of a file for each image needs little memory. One thread
/// calls this at a time; its `Labels` are safe on any.
class AnnotationListing : public Listing {
 public:
  /// A file that is read when it is first asked for, and lasts for as long as this handle is held.
  class OpenFile {
   public:
    explicit OpenFile(std::function<std::shared_ptr<const AnnotationFile>()> read) : read_(std::move(read)) {}

    /// @throws InputError if the file is no longer what it was at the start.
    const AnnotationFile& get();

   private:
    std::mutex mutex_;
    std::function<std::shared_ptr<const AnnotationFile>()> read_;
    std::shared_ptr<const AnnotationFile> content_;
  };

  /// What is known of a file throughout. One that could not be read has no images.
  struct FileSummary {
    Entry source;  ///< It has content unless it is a file of its own.
    InputStamp stamp;
    std::string companions_checksum;
    std::uint64_t memory = 0;  ///< Roughly what it takes while it is loaded.
    std::vector<LabelledImage> images;
    bool lacks_image_table = false;
    /// The first that has a record, and so carries the warnings about the whole file.
    std::size_t warned_image = 0;
    std::size_t first_object = 0;  ///< The number of its first annotation, among those of all files.
    std::size_t objects = 0;
    std::shared_ptr<const AnnotationFile> kept;
  };

  AnnotationListing(InputOptions inputs, AnnotationOptions options, const OutputPlace& output);

  [[nodiscard]] InputStamp stamp(std::size_t item) const override;
  [[nodiscard]] std::string checksum(std::size_t item) const override { return stamp(item).checksum; }
  [[nodiscard]] std::string naming_advice(std::size_t first, std::size_t second) const override;

  /// Whoever asks while a handle of that file is held gets the same one.
  std::shared_ptr<OpenFile> open_file(std::size_t file);

  [[nodiscard]] const std::vector<FileSummary>& files() const { return files_; }

  /// One for each file that could be read.
  [[nodiscard]] const std::vector<CategoryCensus>& censuses() const { return censuses_; }

 private:
  struct Place {
    std::size_t file = 0;
    std::size_t image = 0;
  };

  void open(Entry& entry) override;
  Sample sample_of(std::size_t item);
  void add_input(Item input, bool wants_companions);
  void survey();
  void add_images(std::size_t file, bool keep_extension);
  [[nodiscard]] std::shared_ptr<const AnnotationFile> read(const Entry& source) const;
  [[nodiscard]] Size checked_image_size(const Place& place) const;

  AnnotationOptions options_;
  std::optional<LabelSet> dataset_;
  InputStamp dataset_stamp_;
  std::vector<FileSummary> files_;
  std::vector<CategoryCensus> censuses_;
  std::vector<Place> places_;  // One for each item.
  std::vector<std::weak_ptr<OpenFile>> open_files_;
  std::shared_ptr<OpenFile> latest_;  // Held here too, so that a file is not freed between two of its images.
};

}  // namespace tensorprep
