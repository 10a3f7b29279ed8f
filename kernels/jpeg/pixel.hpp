#pragma once

// Turns Y, Cb and Cr planes into upright pixels, with the arithmetic of libjpeg's "fancy" chroma upsampling
// and colour conversion. Along each subsampled axis, the two nearest samples are weighted 3 to 1.

#include <algorithm>

#include "kernels/common/orientation.hpp"
#include "kernels/jpeg/plan.hpp"

namespace tensorprep {

/// Returns red in the lowest byte, then green and blue. The weights have 16 fractional bits.
TENSORPREP_HOST_DEVICE inline std::uint32_t ycbcr_to_rgb(int luma, int cb, int cr) {
  const auto channel = [luma](int offset) {
    return std::min(std::max(luma + ((offset + 32768) >> 16), 0), 255);
  };
  cb -= 128;
  cr -= 128;
  return channel(91881 * cr) | channel(-22554 * cb - 46802 * cr) << 8 | channel(116130 * cb) << 16;
}

/// Returns the index of the second nearest chroma sample to a pixel, on an axis of `length` pixels that is
/// subsampled by 2. The nearest is `position / 2`.
TENSORPREP_HOST_DEVICE inline int second_nearest_sample(int position, int length) {
  return std::clamp(position / 2 + (position % 2 == 0 ? -1 : 1), 0, (length - 1) / 2);
}

/// Returns the rounding term that chroma upsampling adds before it divides by 16. It alternates between
/// columns, as libjpeg's does. For 4:2:2, the sum and this term are both scaled by 4 to share that divisor.
TENSORPREP_HOST_DEVICE inline int upsampling_bias(const JpegFrame& frame, int x) {
  return frame.luma_sampling.height == 1 ? 4 + 4 * (x % 2) : 8 - x % 2;
}

class JpegPlanes {
 public:
  TENSORPREP_HOST_DEVICE JpegPlanes(const JpegFrame& frame, const std::uint8_t* planes)
      : frame_(frame), planes_(planes) {}

  /// Returns a pixel of the upright picture: a grey level, or RGB as `ycbcr_to_rgb` packs it.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t pixel(int upright_x, int upright_y) const {
    const int orientation = frame_.orientation;
    int x = swaps_axes(orientation) ? upright_y : upright_x;
    int y = swaps_axes(orientation) ? upright_x : upright_y;
    if (starts_at_right(orientation)) x = frame_.stored.width - 1 - x;
    if (starts_at_bottom(orientation)) y = frame_.stored.height - 1 - y;
    const int luma = row(0, y)[x];
    if (frame_.components == 1) return luma;
    return ycbcr_to_rgb(luma, chroma(1, x, y), chroma(2, x, y));
  }

 private:
  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::uint8_t* row(int component, int y) const {
    return planes_ + static_cast<std::size_t>(frame_.plane_start(component)) * kBlockValues +
           static_cast<std::size_t>(y) * frame_.plane_width(component) * kBlockSide;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE int chroma(int component, int x, int y) const {
    if (frame_.luma_sampling.width == 1) return row(component, y)[x];
    const int second_x = second_nearest_sample(x, frame_.stored.width);
    const auto horizontal_sum = [&](int plane_y) {
      return 3 * row(component, plane_y)[x / 2] + row(component, plane_y)[second_x];
    };
    const int sum =
        frame_.luma_sampling.height == 1
            ? 4 * horizontal_sum(y)
            : 3 * horizontal_sum(y / 2) + horizontal_sum(second_nearest_sample(y, frame_.stored.height));
    return (sum + upsampling_bias(frame_, x)) >> 4;
  }

  JpegFrame frame_;
  const std::uint8_t* planes_;
};

}  // namespace tensorprep
