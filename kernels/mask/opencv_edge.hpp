#pragma once

// The rule of `cv2.fillPoly` with LINE_8: a fill in 16-bit fixed point, and a Bresenham line along each edge.
// Both start from the edge as it is clipped to the image, so a ring's pixels depend on the image's size.

#include <climits>
#include <cstdlib>

#include "kernels/mask/pixel_ring.hpp"

namespace tensorprep {

/// `cv::clipLine`. The ends move one after the other, first onto the image's rows and then onto its columns.
/// Returns whether the line meets the image. If it does not, its ends may still have moved.
TENSORPREP_HOST_DEVICE inline bool clip_line(PixelPoint& from, PixelPoint& to, Size image) {
  const auto misses = [&] {
    return std::max(from.x, to.x) < 0 || std::min(from.x, to.x) >= image.width ||
           std::max(from.y, to.y) < 0 || std::min(from.y, to.y) >= image.height;
  };
  const auto slide = [&](int& along, int& across, int length, int width, int limit) {
    const int target = std::clamp(along, 0, limit - 1);
    if (target == along) return;
    across += static_cast<int>(static_cast<double>(target - along) * width / length);
    along = target;
  };
  if (misses()) return false;
  slide(from.y, from.x, to.y - from.y, to.x - from.x, image.height);
  slide(to.y, to.x, to.y - from.y, to.x - from.x, image.height);
  if (misses()) return false;
  slide(from.x, from.y, to.x - from.x, to.y - from.y, image.width);
  slide(to.x, to.y, to.x - from.x, to.y - from.y, image.width);
  return true;
}

class OpenCvEdge {
 public:
  int top;
  int bottom;

  TENSORPREP_HOST_DEVICE OpenCvEdge(PixelPoint from, PixelPoint to, Size image)
      : top(std::min(from.y, to.y)), bottom(std::max(from.y, to.y)) {
    PixelPoint start = from;
    PixelPoint end = to;
    has_line_ = clip_line(start, end, image);
    line_start_ = start.x <= end.x ? start : end;
    line_width_ = std::abs(end.x - start.x);
    line_rise_ = (start.x <= end.x ? end : start).y - line_start_.y;
    if (top == bottom) return;
    // An edge that clipping has made level gets its own rows back, but keeps the clipped columns.
    if (start.y == end.y) {
      start.y = from.y;
      end.y = to.y;
    }
    anchor_ = from.y < to.y ? start : end;
    slope_ = quotient((end.x - start.x) * kOne, end.y - start.y);
  }

  template <class Pen>
  TENSORPREP_HOST_DEVICE void draw_row(int y, Pen& pen) const {
    if (y != bottom) {
      const std::int64_t x = anchor_.x * kOne + (y - anchor_.y) * slope_;
      const auto column =
          static_cast<int>(std::clamp<std::int64_t>((x + kOne - 1) >> kFractionBits, -1, INT_MAX - 1));
      pen.flip(column);
      if (x % kOne == 0) pen.set(column);
    }
    const int row = line_rise_ < 0 ? line_start_.y - y : y - line_start_.y;
    const int height = std::abs(line_rise_);
    if (!has_line_ || row < 0 || row > height) return;
    // Bresenham's walk, solved for one row. It goes from left to right, and on a tie it steps late.
    if (height > line_width_) {
      const int column =
          line_start_.x + static_cast<int>(quotient(std::int64_t{2} * line_width_ * row + height - 1,
                                                    std::int64_t{2} * height));
      pen.set(column);
      return;
    }
    const auto first_step_on = [&](std::int64_t later_row) {
      return static_cast<int>(quotient((2 * later_row - 1) * line_width_, std::int64_t{2} * height)) + 1;
    };
    pen.set(line_start_.x + (row == 0 ? 0 : first_step_on(row)),
            line_start_.x + (row == height ? line_width_ + 1 : first_step_on(row + 1)));
  }

 private:
  static constexpr int kFractionBits = 16;
  static constexpr std::int64_t kOne = 1 << kFractionBits;

  /// Integer division. It is exact for numbers below 2^53, and faster than the instruction on both devices.
  TENSORPREP_HOST_DEVICE static std::int64_t quotient(std::int64_t dividend, std::int64_t divisor) {
    return static_cast<std::int64_t>(static_cast<double>(dividend) / static_cast<double>(divisor));
  }

  PixelPoint anchor_;       ///< The clipped upper end, from which the crossings are measured.
  std::int64_t slope_ = 0;  ///< Columns a row, in fixed point.
  bool has_line_;
  PixelPoint line_start_;  ///< The clipped left end.
  int line_width_;
  int line_rise_;
};

}  // namespace tensorprep
