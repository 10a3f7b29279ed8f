#pragma once

// The rule of Pillow's `ImageDraw.polygon`. It computes in f32, and no product may be fused with a sum.

#include <array>
#include <cmath>

#include "kernels/mask/pixel_ring.hpp"

namespace tensorprep {

class PillowEdge {
 public:
  /// The two ends of an edge, as indices.
  static constexpr int kTop = 0;
  static constexpr int kBottom = 1;

  int top;
  int bottom;

  TENSORPREP_HOST_DEVICE PillowEdge(const PixelRing& ring, std::size_t index, int last_row)
      : from_(ring.from(index)) {
    const PixelPoint to = ring.to(index);
    top = std::min(from_.y, to.y);
    bottom = std::max(from_.y, to.y);
    to_x_ = to.x;
    reaches_last_row_ = bottom == last_row;
    if (top != bottom) slope_ = static_cast<float>(to.x - from_.x) / static_cast<float>(to.y - from_.y);
    end_x_ = {x_at(top), x_at(bottom)};
    // A ring that ends on its first vertex gets no closing edge, which would have set that pixel.
    if (index + 1 == ring.size() && to.x == from_.x && to.y == from_.y) bottom = top - 1;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE int row(int end) const { return end == kTop ? top : bottom; }

  /// Whether this end can be part of a corner: a top end always, a bottom end only on the ring's last row.
  [[nodiscard]] TENSORPREP_HOST_DEVICE bool makes_corner(int end) const {
    return slope_ != 0 && (end == kTop || reaches_last_row_);
  }

  /// Names the pixel of an end. Ends with equal names meet, whether or not they are neighbours in the ring.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint64_t corner(int end) const {
    const auto column = static_cast<int>(std::round(x_at(row(end))));
    return static_cast<std::uint64_t>(row(end)) << 32 | static_cast<std::uint32_t>(column);
  }

  /// Moves an end along its row until it touches the next row's pixels, so that a sharp corner stays
  /// connected. `first` is the ring's first edge with that corner, and its own end stays.
  TENSORPREP_HOST_DEVICE void join_corner(int end, const PillowEdge& first) {
    const int next_row = end == kTop ? top + 1 : bottom - 1;
    const float left = std::min(x_at(next_row), first.x_at(next_row));
    const float right = std::max(x_at(next_row), first.x_at(next_row));
    float& x = end_x_[end];
    if (x > right + 1) {
      x = std::round(right) + 1;
    } else if (x < left - 1) {
      x = std::round(left) - 1;
    }
  }

  template <class Pen>
  TENSORPREP_HOST_DEVICE void draw_row(int y, Pen& pen) const {
    if (top == bottom) {
      pen.set(std::min(from_.x, to_x_), std::max(from_.x, to_x_) + 1);
      return;
    }
    const float x = y == top || y == bottom ? end_x(y) : x_at(y);
    // A stretch starts at a crossing rounded half away from zero, and stops at one rounded half toward zero.
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): Pillow's sum is rounded to f32 too.
    const auto column = static_cast<int>(x + 0.5F);
    if (x < 0 ? x >= -0.5F : x - 0.5F > static_cast<float>(column - 1)) pen.set(column);
    // Above the ring's last row, a bottom end counts as two crossings.
    if (y != bottom || reaches_last_row_) pen.flip(column);
  }

 private:
  [[nodiscard]] TENSORPREP_HOST_DEVICE float end_x(int y) const {
    return y == top ? end_x_[kTop] : end_x_[kBottom];
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE float x_at(int y) const {
    return static_cast<float>(y - from_.y) * slope_ + static_cast<float>(from_.x);
  }

  PixelPoint from_;
  int to_x_;
  float slope_ = 0;
  std::array<float, 2> end_x_{};
  bool reaches_last_row_;
};

}  // namespace tensorprep
