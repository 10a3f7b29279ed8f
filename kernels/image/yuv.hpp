#pragma once

// Video's 4:2:0 pixels, and their conversion to RGB. A resize converts only the pixels that it reads.

#include <algorithm>

#include "kernels/common/host_device.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

constexpr bool is_yuv(PixelFormat format) {
  return format == PixelFormat::nv12 || format == PixelFormat::yuv420p;
}

constexpr int kYuvBits = 20;

/// The matrix in fixed point. Green's two weights are negative.
struct YuvWeights {
  int min_luma = 0;  ///< Lower luma counts as this. OpenCV has such a floor, and the standards have none.
  int black = 0;
  int luma = 0;
  int red_from_v = 0;
  int green_from_u = 0;
  int green_from_v = 0;
  int blue_from_u = 0;
};

struct YuvRows {
  const std::uint8_t* luma = nullptr;
  const std::uint8_t* u = nullptr;
  const std::uint8_t* v = nullptr;
  std::size_t luma_pitch = 0;
  std::size_t chroma_pitch = 0;
  int chroma_step = 1;  ///< Bytes from one U to the next.
  YuvWeights weights;
  /// The first pixel that is read. The pointers stay where they are, since a crop may begin in the middle of
  /// the four pixels that share a colour.
  int left = 0;
  int top = 0;
  int width = 0;  ///< From `left` on.

  /// The same planes, with this pixel as the first.
  [[nodiscard]] YuvRows from(int x, int y) const {
    YuvRows rest = *this;
    rest.left += x;
    rest.top += y;
    rest.width -= x;
    return rest;
  }
};

/// Red, green and blue, in bytes 0 to 2 of a word. This defines the conversion, and the tuned paths equal it.
TENSORPREP_HOST_DEVICE inline std::uint32_t yuv_pixel(const YuvRows& rows, int x, int y) {
  const YuvWeights& weights = rows.weights;
  const unsigned column = rows.left + x;
  const unsigned row = rows.top + y;
  const unsigned chroma_column = column / 2 * rows.chroma_step;
  const int u = (rows.u + row / 2 * rows.chroma_pitch)[chroma_column] - 128;
  const int v = (rows.v + row / 2 * rows.chroma_pitch)[chroma_column] - 128;
  const int sample = (rows.luma + row * rows.luma_pitch)[column];
  const int luma =
      (std::max(sample, weights.min_luma) - weights.black) * weights.luma + (1 << (kYuvBits - 1));
  const auto level = [luma](int chroma) { return std::clamp((luma + chroma) >> kYuvBits, 0, 255); };
  return level(weights.red_from_v * v) | level(weights.green_from_u * u + weights.green_from_v * v) << 8 |
         level(weights.blue_from_u * u) << 16;
}

}  // namespace tensorprep
