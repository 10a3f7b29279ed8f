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

/// Clamps three values to levels, and puts them in bytes 0 to 2 of a word.
TENSORPREP_HOST_DEVICE inline std::uint32_t pack_clamped(int first, int second, int third) {
#ifdef __CUDA_ARCH__
  // Each of these instructions clamps two values, and shifts them into the word from below.
  std::uint32_t word = 0;
  asm("cvt.pack.sat.u8.s32.b32 %0, 0, %1, 0;" : "=r"(word) : "r"(third));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(second), "r"(first));
  return word;
#else
  return std::clamp(first, 0, 255) | std::clamp(second, 0, 255) << 8 | std::clamp(third, 0, 255) << 16;
#endif
}

/// Red, green and blue, packed in that order. This defines the conversion, and the tuned paths equal it.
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
  return pack_clamped((luma + weights.red_from_v * v) >> kYuvBits,
                      (luma + weights.green_from_u * u + weights.green_from_v * v) >> kYuvBits,
                      (luma + weights.blue_from_u * u) >> kYuvBits);
}

}  // namespace tensorprep
