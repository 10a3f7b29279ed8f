#include "lib/recipes/mask/letterbox_mask.hpp"

#include <algorithm>

namespace tensorprep {
namespace {

std::size_t nearest(std::size_t index, std::size_t source, std::size_t resized) {
  return (2 * index + 1) * source / (2 * resized);
}

template <class Pixel>
Bytes place(const std::uint8_t* mask, const Placement& placement, std::uint16_t pad) {
  const std::size_t width = placement.canvas.width;
  Bytes canvas(width * placement.canvas.height * sizeof(Pixel));
  const std::span<Pixel> pixels = canvas.as<Pixel>();
  std::fill(pixels.begin(), pixels.end(), static_cast<Pixel>(pad));
  std::vector<std::size_t> columns(placement.resized.width);
  for (std::size_t x = 0; x < columns.size(); ++x)
    columns[x] = nearest(x, placement.source.width, columns.size());
  for (int y = 0; y < placement.resized.height; ++y) {
    const Pixel* row = reinterpret_cast<const Pixel*>(mask) +
                       nearest(y, placement.source.height, placement.resized.height) * placement.source.width;
    std::transform(columns.begin(), columns.end(), &pixels[(placement.top + y) * width + placement.left],
                   [&](std::size_t x) { return row[x]; });
  }
  return canvas;
}

}  // namespace

Bytes letterbox_mask(const std::uint8_t* mask, int pixel_bytes, const Placement& placement,
                     std::uint16_t pad) {
  return (pixel_bytes == 1 ? place<std::uint8_t> : place<std::uint16_t>)(mask, placement, pad);
}

}  // namespace tensorprep
