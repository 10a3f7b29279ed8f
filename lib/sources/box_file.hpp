#pragma once

// The boxes that the image jobs cut out, from JSON Lines or from a COCO file.

#include <filesystem>
#include <map>

#include "lib/codecs/labels/labels.hpp"
#include "lib/sources/item.hpp"

namespace tensorprep {

/// Grows each side of a box by the share `margin` of it, and widens it to whole pixels.
/// @throws InputError if one is empty, or there are too many.
std::vector<Region> regions_of_boxes(std::span<const ExactCorners> boxes, double margin);

class BoxFile {
 public:
  /// Each side of a box grows by the share `margin` of it. @throws InputError naming the file and the line.
  BoxFile(std::string path, double margin);

  /// Gives the sample its boxes, widened to whole pixels but not yet clipped to its picture, and as its
  /// `labels` the size that the file states for that picture, if it does.
  /// @throws InputError if the file does not mention the item, or one of its boxes is empty.
  void add_to(Entry& entry) const;

  [[nodiscard]] Warnings remarks() const;

  /// Changes whenever the item's boxes do.
  [[nodiscard]] std::string checksum_of(const Item& item) const;

 private:
  struct Boxes {
    std::vector<ExactCorners> corners;
    Size picture;  ///< 0x0 unless the file states it.
  };

  void read_lines(std::string_view text);
  void read_coco_boxes(const Bytes& file);
  [[nodiscard]] std::string key_of(const std::string& input, const Within& within) const;
  [[nodiscard]] const Boxes* find(const Item& item) const;

  std::string path_;
  double margin_;
  std::filesystem::path here_ = std::filesystem::current_path();
  bool is_coco_ = false;
  std::map<std::string, Boxes, std::less<>> boxes_;  // By `key_of`, or by COCO's `file_name`.
};

}  // namespace tensorprep
