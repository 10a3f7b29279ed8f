#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "kernels/mask/shapes.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// The box around some vertices. It starts out inside out, so that the first vertex sets every side.
struct PolygonBounds {
  double left = INFINITY;
  double top = INFINITY;
  double right = -INFINITY;
  double bottom = -INFINITY;

  void include(double x, double y) {
    *this = {std::min(left, x), std::min(top, y), std::max(right, x), std::max(bottom, y)};
  }
};

struct SegmentationNotes {
  bool drawn = false;  ///< If not, it was null, empty or had no usable ring, and no object was added.
  int short_rings = 0;
  std::optional<PolygonBounds> bounds;  ///< An RLE has none, since it cannot leave its image.
};

/// Adds one object, from polygons or either kind of RLE. `text` lies within a file from `read_file`.
/// @throws Error if it is malformed, past a limit, or an RLE of another size than `image`.
SegmentationNotes add_segmentation(std::string_view text, Size image, Shapes& shapes);

/// The size that an RLE states; none for polygons.
std::optional<Size> size_of_rle(std::string_view text);

}  // namespace tensorprep
