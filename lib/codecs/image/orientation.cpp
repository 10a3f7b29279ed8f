#include "lib/codecs/image/orientation.hpp"

#include <algorithm>

#include "kernels/common/orientation.hpp"

namespace tensorprep {
namespace {

template <int kPixelBytes>
void reorient(const std::uint8_t* stored, const ImageHeader& header, std::uint8_t* upright) {
  const int orientation = header.orientation;
  const bool from_right = starts_at_right(orientation);
  const bool from_bottom = starts_at_bottom(orientation);
  const std::ptrdiff_t row_bytes = std::ptrdiff_t{header.stored.width} * kPixelBytes;
  if (from_right) stored += row_bytes - kPixelBytes;
  if (from_bottom) stored += (header.stored.height - 1) * row_bytes;
  std::ptrdiff_t x_step = from_right ? -kPixelBytes : kPixelBytes;
  std::ptrdiff_t y_step = from_bottom ? -row_bytes : row_bytes;
  if (swaps_axes(orientation)) std::swap(x_step, y_step);

  // In strips, so that a quarter turn reads each cache line once.
  constexpr int kStrip = 64;
  const Size size = header.size();
  for (int left = 0; left < size.width; left += kStrip) {
    const int right = std::min(left + kStrip, size.width);
    for (std::ptrdiff_t y = 0; y < size.height; ++y) {
      for (std::ptrdiff_t x = left; x < right; ++x) {
        std::memcpy(upright + (y * size.width + x) * kPixelBytes, stored + y * y_step + x * x_step,
                    kPixelBytes);
      }
    }
  }
}

}  // namespace

Bytes upright_pixels(const Bytes& stored, const ImageHeader& header) {
  if (header.orientation == 1) return stored;
  Bytes upright(stored.size());
  auto* turn = header.format == PixelFormat::gray ? reorient<1> : reorient<3>;
  if (header.format == PixelFormat::rgba) turn = reorient<4>;
  turn(stored.data(), header, upright.data());
  return upright;
}

Rect stored_rect(Rect upright, const ImageHeader& header) {
  Rect rect = swaps_axes(header.orientation) ? Rect{upright.top, upright.left, upright.height, upright.width}
                                             : upright;
  if (starts_at_right(header.orientation)) rect.left = header.stored.width - rect.left - rect.width;
  if (starts_at_bottom(header.orientation)) rect.top = header.stored.height - rect.top - rect.height;
  return rect;
}

}  // namespace tensorprep
