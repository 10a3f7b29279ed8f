#pragma once

// How masks look on a picture, and the legend that explains it.

#include "lib/inspect/class_counts.hpp"
#include "lib/inspect/drawing.hpp"

namespace tensorprep {

/// The mask's column for each column of a picture, and its row for each row. -1 lies outside the mask.
struct MaskLookup {
  std::vector<int> columns;
  std::vector<int> rows;
};

/// Masks as they fall on one picture. A segment is the area of one value, or of one object.
class SegmentMap {
 public:
  static constexpr std::uint32_t kUncovered = 0;
  static constexpr std::uint32_t kBackground = 1;

  explicit SegmentMap(Size size)
      : size_(size), segments_(static_cast<std::size_t>(size.width) * size.height) {}

  /// Its background does not hide the masks that were added before.
  void add(const Mask& mask, const MaskLookup& lookup);

  [[nodiscard]] std::uint32_t at(int x, int y) const {
    return segments_[static_cast<std::size_t>(y) * size_.width + x];
  }

  /// By segment.
  [[nodiscard]] const std::vector<PixelClass>& classes() const { return classes_; }

  /// Whether a pixel at this distance in one of the four directions belongs to another segment.
  [[nodiscard]] bool is_near_edge(int x, int y, int distance) const;

 private:
  std::uint32_t segment_of(const Mask& mask, std::int64_t value);

  Size size_;
  std::vector<std::uint32_t> segments_;
  std::vector<PixelClass> classes_{2};
  std::map<std::pair<std::size_t, std::int64_t>, std::uint32_t> by_object_and_value_;
};

/// Gives each class of some masks its colour.
class MaskPainter {
 public:
  explicit MaskPainter(const ClassCounts& counts);

  /// Classes are tinted and outlined, ignore is hatched, and what no mask covers is darkened.
  void paint(const Picture& picture, const SegmentMap& segments) const;

  /// The drawing, with the legend to its right.
  Picture with_legend(const Picture& drawing, Warnings& warnings) const;

 private:
  struct Entry {
    std::string text;
    std::optional<Colour> colour;  ///< None for ignore.
    std::uint64_t pixels = 0;
  };

  std::map<PixelClass, Entry> entries_;
};

}  // namespace tensorprep
