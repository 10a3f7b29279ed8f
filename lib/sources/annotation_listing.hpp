#pragma once

#include <mutex>

#include "lib/sources/label_survey.hpp"
#include "lib/sources/picture_pairing.hpp"

namespace tensorprep {

/// The pictures of a folder, in the order in which the image jobs read them. @throws SettingError
std::vector<ListedPicture> list_pictures(const std::string& folder,
                                         std::span<const std::string_view> extensions,
                                         const OutputPlace& output, Warnings& remarks);

struct AnnotationOptions {
  SurveyOptions survey;
  bool names_by_id = false;
  /// If this is set, the first items are these pictures', in their order, and each sample has its picture as
  /// its content. Labels without a picture follow, and fail.
  std::optional<std::vector<ListedPicture>> pictures;
  bool results_depend_on_position = false;  ///< As random crops and flips do.
};

/// A label file that is read when it is first asked for, and lasts for as long as this handle is held.
class OpenLabelFile {
 public:
  OpenLabelFile(const LabelSurvey& survey, const LabelFile& file) : survey_(survey), file_(file) {}

  /// @throws InputError if the file is no longer what it was at the start.
  const AnnotationFile& get();

 private:
  const LabelSurvey& survey_;
  const LabelFile& file_;
  std::mutex mutex_;
  std::shared_ptr<const AnnotationFile> content_;
};

/// A sample for each image of some label files. One thread calls this at a time; its `Labels` are safe on
/// any.
class AnnotationListing : public Listing {
 public:
  AnnotationListing(const InputOptions& inputs, AnnotationOptions options, const OutputPlace& output);

  [[nodiscard]] InputStamp stamp(std::size_t item) const override;
  [[nodiscard]] std::string checksum(std::size_t item) const override;
  [[nodiscard]] std::string naming_advice(std::size_t first, std::size_t second) const override;

  /// Whoever asks while a handle of that file is held gets the same one.
  std::shared_ptr<OpenLabelFile> open_file(std::size_t file);

  [[nodiscard]] const LabelSurvey& survey() const { return survey_; }
  [[nodiscard]] const std::vector<LabelFile>& files() const { return survey_.files; }
  [[nodiscard]] const std::vector<CategoryCensus>& censuses() const { return survey_.censuses; }

 private:
  /// Where an item's labels are, and its picture.
  struct Place {
    std::optional<std::size_t> file;
    std::size_t image = 0;
    std::string picture;
    /// Its record carries the warnings about the whole file.
    bool tells_of_file = false;
  };

  void open(Entry& entry) override;
  Sample sample_of(std::size_t item);
  void add_images(std::size_t file, bool keep_extension);
  [[nodiscard]] PairingName pairing_name(std::size_t item) const;
  void pair_with(std::span<const ListedPicture> pictures, const InputOptions& inputs);
  [[nodiscard]] Item unlabelled_item(const ListedPicture& picture, const InputOptions& inputs) const;
  [[nodiscard]] std::string fault_of_unlabelled(std::span<const PairedLabels> pairs) const;
  void choose_tellers();
  [[nodiscard]] Size checked_image_size(const Place& place) const;
  [[nodiscard]] bool has_file_for_each_image() const {
    return traits_of(survey_.format).has_file_for_each_image;
  }

  LabelSurvey survey_;
  bool names_by_id_;
  bool results_depend_on_position_;
  std::int64_t max_pixels_;
  std::vector<Place> places_;  // One for each item.
  std::vector<std::weak_ptr<OpenLabelFile>> open_files_;
  // Held here too, so that a file is not freed between two of its images.
  std::shared_ptr<OpenLabelFile> latest_;
};

}  // namespace tensorprep
