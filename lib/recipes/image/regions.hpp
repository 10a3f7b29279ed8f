#pragma once

#include "tensorprep/region.hpp"

namespace tensorprep {

constexpr std::size_t kMaxRegions = 65536;

inline PlacedRegion whole_picture(const Placement& placement, Filter filter) {
  return {{0, 0, placement.source.width, placement.source.height}, filter, false, placement};
}

/// Places the regions of a picture, or the whole of it if there are none. They share one canvas. Under
/// `pad_to_largest` that is the largest of their own and `min_canvas`. The settings are valid.
/// @throws InputError if a region is not inside the picture, does not suit the settings, or has a canvas of
/// another size.
std::vector<PlacedRegion> place_regions(const ImageSettings& settings, Size picture, PixelFormat format,
                                        std::span<const Region> regions, Size min_canvas = {});

}  // namespace tensorprep
