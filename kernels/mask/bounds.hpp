#pragma once

#include <climits>

#include "kernels/mask/edge.hpp"

namespace tensorprep {

/// The extent of some fine points.
struct FineExtent {
  FinePoint low{INT_MAX - 2, INT_MAX - 2};
  FinePoint high{0, 0};

  TENSORPREP_HOST_DEVICE void add(FinePoint point) {
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }

  /// The pixels that a ring with these vertices can have under a rule.
  [[nodiscard]] TENSORPREP_HOST_DEVICE Bounds bounds(Size size, Fill fill) const {
    // The other rules truncate vertices and draw the outline too, which takes up to two pixels more. Pillow's
    // f32 crossings also stray, by less than 2^-20 of the largest x.
    const int rows = fill == Fill::pycocotools ? 0 : 2 * 5;
    const int columns = fill == Fill::pillow ? 3 * 5 + (std::max(-low.x, high.x) >> 20) : rows;
    return {pixel_after(low.x - columns, size.width), pixel_after(low.y - rows, size.height),
            pixel_after(high.x + columns, size.width), pixel_after(high.y + rows, size.height)};
  }
};

/// `toggles` is not empty, and has an end for each start.
TENSORPREP_HOST_DEVICE inline Bounds run_bounds(std::span<const std::uint32_t> toggles, Size size) {
  const auto height = static_cast<std::uint32_t>(size.height);
  return {static_cast<int>(toggles.front() / height), 0, static_cast<int>((toggles.back() - 1) / height) + 1,
          size.height};
}

}  // namespace tensorprep
