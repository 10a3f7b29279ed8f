#pragma once

// Y, Cb and Cr planes to upright pixels, by libjpeg's smooth upsampling and its colour arithmetic.

#include <algorithm>

#include "kernels/common/orientation.hpp"
#include "kernels/jpeg/plan.hpp"

namespace tensorprep {

/// Red in the lowest byte, then green and blue.
TENSORPREP_HOST_DEVICE inline std::uint32_t to_rgb(int luma, int blue, int red) {
  const auto channel = [luma](int offset) {
    return std::min(std::max(luma + ((offset + 32768) >> 16), 0), 255);
  };
  blue -= 128;
  red -= 128;
  return channel(91881 * red) | channel(-22554 * blue - 46802 * red) << 8 | channel(116130 * blue) << 16;
}

/// In a plane of half the length: the second nearest sample.
TENSORPREP_HOST_DEVICE inline int neighbour(int position, int length) {
  return std::clamp(position / 2 + (position % 2 == 0 ? -1 : 1), 0, (length - 1) / 2);
}

/// What upsampling adds before it divides by 16. Rows that are not halved count as their own neighbours.
TENSORPREP_HOST_DEVICE inline int upsampling_bias(const JpegFrame& frame, int x) {
  return frame.luma_blocks.height == 1 ? 4 + 4 * (x % 2) : 8 - x % 2;
}

class JpegPlanes {
 public:
  TENSORPREP_HOST_DEVICE JpegPlanes(const JpegFrame& frame, const std::uint8_t* planes)
      : frame_(frame), planes_(planes) {}

  /// Of the upright picture: grey, or as `to_rgb` gives it.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t pixel(int upright_x, int upright_y) const {
    const int orientation = frame_.orientation;
    int x = swaps_axes(orientation) ? upright_y : upright_x;
    int y = swaps_axes(orientation) ? upright_x : upright_y;
    if (starts_at_right(orientation)) x = frame_.stored.width - 1 - x;
    if (starts_at_bottom(orientation)) y = frame_.stored.height - 1 - y;
    const int luma = row(0, y)[x];
    if (frame_.components == 1) return luma;
    return to_rgb(luma, chroma(1, x, y), chroma(2, x, y));
  }

 private:
  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::uint8_t* row(int component, int y) const {
    return planes_ + static_cast<std::size_t>(frame_.plane_start(component)) * kBlockValues +
           static_cast<std::size_t>(y) * frame_.plane_width(component) * kBlockSide;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE int chroma(int component, int x, int y) const {
    if (frame_.luma_blocks.width == 1) return row(component, y)[x];
    const int beside = neighbour(x, frame_.stored.width);
    const auto across = [&](int plane_y) {
      return 3 * row(component, plane_y)[x / 2] + row(component, plane_y)[beside];
    };
    const int sum = frame_.luma_blocks.height == 1
                        ? 4 * across(y)
                        : 3 * across(y / 2) + across(neighbour(y, frame_.stored.height));
    return (sum + upsampling_bias(frame_, x)) >> 4;
  }

  JpegFrame frame_;
  const std::uint8_t* planes_;
};

}  // namespace tensorprep
