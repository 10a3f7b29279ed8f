#include "lib/recipes/image/regions.hpp"

#include <algorithm>

#include "lib/common/require.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {
namespace {

PlacedRegion place_region(ImageSettings settings, Size picture, PixelFormat format, const Region& region) {
  const Rect crop = region.crop.value_or(Rect{0, 0, picture.width, picture.height});
  require(crop.left >= 0 && crop.top >= 0 && crop.width > 0 && crop.height > 0 &&
              crop.width <= picture.width - crop.left && crop.height <= picture.height - crop.top,
          "{}x{} at {},{} is not inside the picture of {}x{}", crop.width, crop.height, crop.left, crop.top,
          picture.width, picture.height);
  if (region.filter) {
    settings.filter = *region.filter;
    validate(settings);
  }
  const Placement placement = place_picture(settings, {crop.width, crop.height}, region.resized);
  check_format(settings, placement, format);
  return {crop, settings.filter, region.flip, placement};
}

/// Makes `to_source` start in the flipped canvas, and end in the whole picture.
void lead_to_whole_picture(PlacedRegion& region) {
  std::array<double, 9>& matrix = region.placement.to_source;
  if (region.flip) {
    // A warp's coordinates are those of pixels, and the other filters' are those of the edges between pixels.
    matrix[2] += matrix[0] * (region.placement.canvas.width - (traits_of(region.filter).is_warp ? 1 : 0));
    matrix[0] = -matrix[0];
  }
  matrix[2] += region.crop.left;
  matrix[5] += region.crop.top;
}

}  // namespace

std::vector<PlacedRegion> place_regions(const ImageSettings& settings, Size picture, PixelFormat format,
                                        std::span<const Region> regions, Size min_canvas) {
  require(regions.size() <= kMaxRegions, "it has {} regions, and the limit is {}", regions.size(),
          kMaxRegions);
  std::vector<PlacedRegion> placed;
  if (regions.empty()) placed.push_back(place_region(settings, picture, format, {}));
  for (const Region& region : regions) {
    explained(fmt::format("region {}", placed.size()),
              [&] { placed.push_back(place_region(settings, picture, format, region)); });
  }
  Size canvas = min_canvas;
  const Size first = placed.front().placement.canvas;
  for (const PlacedRegion& region : placed) {
    const Size own = region.placement.canvas;
    require(own == first || settings.pad_to_largest,
            "its regions give {}x{} and {}x{}, which cannot be rows of one tensor", first.width, first.height,
            own.width, own.height);
    canvas = {std::max(canvas.width, own.width), std::max(canvas.height, own.height)};
  }
  require(pixel_count(canvas) <= kMaxImagePixels, "a tensor of {}x{} pixels is too large", canvas.width,
          canvas.height);
  for (PlacedRegion& region : placed) {
    region.placement.canvas = canvas;
    if (!regions.empty()) lead_to_whole_picture(region);
  }
  return placed;
}

}  // namespace tensorprep
