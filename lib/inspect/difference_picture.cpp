#include <algorithm>
#include <cmath>

#include "lib/inspect/compare.hpp"

namespace tensorprep {

Picture draw_difference(const ArrayComparison& comparison, const Tolerance& tolerance) {
  constexpr std::uint64_t kMaxDrawnSide = 4096;
  const ResultArray& want = comparison.want;
  const std::uint64_t count = want.info.count();
  require(comparison.same_shape && count != 0, "{} and {} have no values side by side to draw",
          comparison.got.label(), want.label());
  const std::uint64_t first = comparison.difference.first.index;
  std::optional<ImageAxes> axes = image_axes_of(want);
  std::uint64_t start = axes ? first - first % axes->image_values() : 0;
  if (!axes) {
    const std::uint64_t row_values = want.info.shape.empty() ? 1 : count / want.info.shape[0];
    const std::uint64_t width = row_values <= kMaxDrawnSide ? row_values : 1;
    start = first - first % (width * kMaxDrawnSide);
    axes = ImageAxes{
        1, 1, {static_cast<int>(width), static_cast<int>(std::min((count - start) / width, kMaxDrawnSide))}};
  }
  const auto load_part = [&](const ResultArray& array) {
    const StoredArray flat{{"", array.info.element, {static_cast<std::int64_t>(count)}}, array.open};
    return flat.slice(static_cast<std::int64_t>(start), static_cast<std::int64_t>(axes->image_values()))
        .load();
  };
  const Array got_values = load_part(comparison.got);
  const Array want_values = load_part(want);
  const auto value = [](const Array& array, std::size_t index) {
    return exact_value_at(array.data.data() + index * info_of(array.info.element).bytes, array.info.element);
  };
  long double lowest = INFINITY;
  long double highest = -INFINITY;
  for (std::size_t index = 0; index < axes->image_values(); ++index) {
    if (!std::isfinite(value(want_values, index))) continue;
    lowest = std::min(lowest, value(want_values, index));
    highest = std::max(highest, value(want_values, index));
  }

  const Element coarser = coarser_of(got_values.info.element, want.info.element);
  Picture picture{Bytes(3 * axes->image_values() / axes->channels), axes->size};
  std::uint8_t* out = picture.pixels.data();
  for (int y = 0; y < axes->size.height; ++y) {
    for (int x = 0; x < axes->size.width; ++x, out += 3) {
      bool differs = false;
      for (int channel = 0; channel < axes->channels; ++channel) {
        const std::size_t index = axes->index(channel, x, y);
        differs |= !tolerance.accepts(value(got_values, index), value(want_values, index), coarser);
      }
      const long double share =
          (value(want_values, axes->index(axes->channels / 2, x, y)) - lowest) / (highest - lowest);
      const auto gray = static_cast<std::uint8_t>(std::isfinite(share) ? 160 * share : 0);
      out[0] = differs ? 255 : gray;
      out[1] = out[2] = differs ? 0 : gray;
    }
  }
  return picture;
}

}  // namespace tensorprep
