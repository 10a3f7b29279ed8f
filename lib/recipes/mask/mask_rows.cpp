#include "lib/recipes/mask/mask_rows.hpp"

#include <algorithm>

#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/tables.hpp"

namespace tensorprep {
namespace {

/// The source pixel of each visible pixel along one axis.
std::vector<int> nearest_pixels(const Axis& axis, Nearest rule) {
  std::vector<int> pixels;
  pixels.reserve(axis.count);
  // Pillow adds its step up from the first pixel, and its rounding errors with it.
  const double pillow_step = static_cast<double>(static_cast<float>(axis.source)) / axis.resized;
  double position = pillow_step / 2;
  for (int skipped = 0; rule == Nearest::pillow && skipped < axis.first; ++skipped) position += pillow_step;
  for (std::int64_t index = axis.first; index < axis.first + axis.count; ++index, position += pillow_step) {
    std::int64_t pixel = (2 * index + 1) * axis.source / (std::int64_t{2} * axis.resized);
    if (rule == Nearest::opencv)
      pixel = static_cast<std::int64_t>(static_cast<double>(index) * axis.opencv_step());
    if (rule == Nearest::pillow) pixel = static_cast<std::int64_t>(position);
    pixels.push_back(static_cast<int>(std::min<std::int64_t>(pixel, axis.source - 1)));
  }
  return pixels;
}

template <class Pixel>
void place_region(const Pixel* mask, std::size_t stride, const PlacedRegion& region,
                  const MaskSampling& sampling, Pixel* out) {
  const Placement& place = region.placement;
  const std::size_t width = place.canvas.width;
  const auto [horizontal, vertical] = visible_axes(place);
  const std::vector<int> columns = nearest_pixels(horizontal, sampling.nearest);
  const std::vector<int> rows = nearest_pixels(vertical, sampling.nearest);
  std::fill_n(out, pixel_count(place.canvas), static_cast<Pixel>(sampling.pad));
  for (std::size_t y = 0; y < rows.size() && !columns.empty(); ++y) {
    const Pixel* const source = mask + (region.crop.top + rows[y]) * stride + region.crop.left;
    Pixel* const row = out + (std::max(place.top, 0) + y) * width;
    Pixel* const visible = row + std::max(place.left, 0);
    if (place.source.width == place.resized.width) {
      std::copy_n(source + columns.front(), columns.size(), visible);
    } else {
      std::ranges::transform(columns, visible, [source](int x) { return source[x]; });
    }
    if (region.flip) std::reverse(row, row + width);
  }
}

template <class Pixel>
Bytes place_rows(const std::uint8_t* mask, Size size, const RowPlan& plan, const MaskSampling& sampling) {
  std::vector<std::vector<Pixel>> stages;
  const auto place = [&](const Step& step, Pixel* out) {
    if (step.stage < 0)
      return place_region(reinterpret_cast<const Pixel*>(mask), size.width, step.region, sampling, out);
    place_region(stages[step.stage].data(), plan.stages[step.stage].region.placement.canvas.width,
                 step.region, sampling, out);
  };
  for (const Step& stage : plan.stages)
    place(stage, stages.emplace_back(pixel_count(stage.region.placement.canvas)).data());
  std::size_t pixels = 0;
  for (const RowGroup& group : plan.groups) {
    for (const Step& row : group.rows) pixels += pixel_count(row.region.placement.canvas);
  }
  Bytes canvases(pixels * sizeof(Pixel));
  Pixel* next = canvases.as<Pixel>().data();
  for (const RowGroup& group : plan.groups) {
    for (const Step& row : group.rows) {
      place(row, next);
      next += pixel_count(row.region.placement.canvas);
    }
  }
  return canvases;
}

}  // namespace

Bytes place_mask(const std::uint8_t* mask, Size size, const RowPlan& plan, const MaskSampling& sampling) {
  return (sampling.pixel_bytes == 1 ? place_rows<std::uint8_t> : place_rows<std::uint16_t>)(mask, size, plan,
                                                                                            sampling);
}

}  // namespace tensorprep
