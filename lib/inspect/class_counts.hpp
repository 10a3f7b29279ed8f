#pragma once

#include <set>

#include "lib/inspect/mask_file.hpp"

namespace tensorprep {

/// No mask of 16 bits has more values, and the limit keeps the counts of any other array small.
constexpr std::size_t kMaxMaskValues = 65536;

/// How many pixels each class has in some masks, and in how many of their images it occurs. The masks of one
/// record, such as its tiles, count as one image, and must be added one after the other.
class ClassCounts {
 public:
  struct Count {
    std::uint64_t pixels = 0;
    std::uint64_t images = 0;
    std::string
        first_record;  ///< These tell whether two counts share an image. They are empty without a record.
    std::string last_record;

    void add(const Count& later);
  };

  /// Returns false, and adds nothing, if the mask has more than `max_values` different values.
  [[nodiscard]] bool add(const Mask& mask, std::size_t max_values);
  void add(const ClassCounts& later);

  [[nodiscard]] std::uint64_t masks() const { return masks_; }
  [[nodiscard]] const Count& total() const { return total_; }
  [[nodiscard]] const std::map<PixelClass, Count>& by_class() const { return by_class_; }

  /// Decides the role of an undeclared value by convention. Negative values are ignore. So is a largest value
  /// of 255 or 65535, unless it is the only one, as in a binary mask.
  [[nodiscard]] PixelClass settled(const PixelClass& found) const;

  /// The names that the masks' legends list, but that have no pixels.
  [[nodiscard]] std::vector<std::string> absent_names() const;

 private:
  std::uint64_t masks_ = 0;
  Count total_;
  std::map<PixelClass, Count> by_class_;
  std::set<std::shared_ptr<const MaskLegend>> legends_;
};

}  // namespace tensorprep
