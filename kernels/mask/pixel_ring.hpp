#pragma once

// What Pillow's and OpenCV's polygon rules share. Both truncate vertices to whole pixels, sort the points
// where edges cross a row, and fill from the first to the second, from the third to the fourth, and so on.
//
// The same pixels come without sorting: each crossing flips the row from its column on, and also sets the
// pixel that it lies on. So an edge can be drawn alone, on any row, in any order. An edge of either rule has
// the rows `top` to `bottom`, and a `draw_row(y, pen)` that calls `pen.flip(column)`, `pen.set(column)` and
// `pen.set(begin, end)`. The pen does the clipping.

#include "kernels/mask/plan.hpp"

namespace tensorprep {

/// Coordinates are limited to this, so that their sums and differences fit an `int`.
constexpr int kPixelLimit = 200'000'000;

/// Truncates toward zero. A NaN becomes the lower limit.
TENSORPREP_HOST_DEVICE inline int to_pixel(double coordinate) {
  const double floored = coordinate > -kPixelLimit ? coordinate : -kPixelLimit;
  return static_cast<int>(floored < kPixelLimit ? floored : kPixelLimit);
}

struct PixelPoint {
  int x = 0;
  int y = 0;

  bool operator==(const PixelPoint&) const = default;
};

/// A ring's vertices as whole pixels. Edge i leads from vertex i to the next.
class PixelRing {
 public:
  TENSORPREP_HOST_DEVICE PixelRing(const ShapesView& shapes, IndexRange vertices)
      : coordinates_(shapes.polygons.coordinates.data() + std::size_t{2} * vertices.begin),
        size_(vertices.end - vertices.begin) {}

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::size_t size() const { return size_; }
  [[nodiscard]] TENSORPREP_HOST_DEVICE PixelPoint from(std::size_t edge) const {
    return {to_pixel(coordinates_[2 * edge]), to_pixel(coordinates_[2 * edge + 1])};
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE PixelPoint to(std::size_t edge) const {
    return from(edge + 1 < size_ ? edge + 1 : 0);
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int last_row() const {
    int row = -kPixelLimit;
    for (std::size_t edge = 0; edge < size_; ++edge) row = std::max(row, from(edge).y);
    return row;
  }

 private:
  const double* coordinates_;
  std::size_t size_;
};

}  // namespace tensorprep
