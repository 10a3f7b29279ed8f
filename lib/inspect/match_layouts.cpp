#include "lib/inspect/match_layouts.hpp"

#include <algorithm>
#include <cmath>

namespace tensorprep {
namespace {

constexpr int kMaxSide = 16384;
constexpr int kMaxAspect = 8;

/// How much values differ from those that lie `stride` further on. That is least for the length of a row.
double roughness(std::span<const float> values, std::size_t stride) {
  constexpr std::size_t kStep = 97;
  double sum = 0;
  for (std::size_t at = 0; at < values.size() / 2; at += kStep) {
    const float difference = std::abs(values[at] - values[at + stride]);
    if (std::isfinite(difference)) sum += difference;
  }
  return sum;
}

/// The size whose rows are most alike, and the square one if there is such a size.
void add_likely_sizes(std::span<const float> values, int channels, Layout layout,
                      std::vector<ImageAxes>& layouts) {
  std::vector<ImageAxes> possible;
  for (int width = 2; width <= kMaxSide; ++width) {
    const ImageAxes axes{1, channels, {width, static_cast<int>(values.size() / channels / width)}, layout};
    const auto [shorter, longer] = std::minmax(axes.size.width, axes.size.height);
    if (axes.image_values() == values.size() && shorter >= 2 && longer <= kMaxAspect * shorter)
      possible.push_back(axes);
  }
  const auto smoothest = std::ranges::min_element(
      possible, {}, [&](const ImageAxes& axes) { return roughness(values, axes.index(0, 0, 1)); });
  if (smoothest != possible.end()) layouts.push_back(*smoothest);
  for (const ImageAxes& axes : possible) {
    if (axes.size.width == axes.size.height && axes.size != smoothest->size) layouts.push_back(axes);
  }
}

}  // namespace

std::vector<ImageAxes> layouts_of(const ResultArray& array) {
  if (const std::optional<ImageAxes> axes = image_axes_of(array)) return {*axes};
  std::vector<ImageAxes> layouts;
  if (array.info.shape.size() == 1 && array.info.count() <= std::uint64_t{kMaxSide} * kMaxSide) {
    const Planes flat(array.load(), {1, 1, {static_cast<int>(array.info.count()), 1}});
    for (const auto& [channels, layout] : {std::pair(3, Layout::nchw), {3, Layout::nhwc}, {1, Layout::nchw}})
      add_likely_sizes(flat.values, channels, layout, layouts);
  }
  require(!layouts.empty(), "{}: {} of {} is not an image of one or three channels{}", array.label(),
          shape_text(array.info.shape), info_of(array.info.element).name,
          array.format == Format::bin ? message("; give its `shape`") : "");
  return layouts;
}

}  // namespace tensorprep
