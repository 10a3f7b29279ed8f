#pragma once

// A picture gives one row of a tensor for each of its regions.

#include "tensorprep/image.hpp"
#include "tensorprep/rect.hpp"

namespace tensorprep {

/// A region is cut out first, and then treated as a picture of its own: resized, padded or cropped, and
/// converted as the settings say. The flip comes last.
struct Region {
  /// In the upright picture. Without it, the region is the whole picture.
  std::optional<Rect> crop = std::nullopt;
  /// Replaces the size that the settings would resize the crop to.
  std::optional<Size> resized = std::nullopt;
  std::optional<Filter> filter = std::nullopt;  ///< Replaces the settings' filter.
  bool flip = false;                            ///< Mirrors the whole canvas, left for right.
};

/// A region with everything worked out.
struct PlacedRegion {
  Rect crop;
  Filter filter = Filter::pil_bilinear;
  bool flip = false;
  /// Its `source` is the crop's size, and its `left` is that before the flip. Its `to_source` takes both the
  /// flip and the crop into account, and so leads from the tensor to the whole picture.
  Placement placement;
};

}  // namespace tensorprep
