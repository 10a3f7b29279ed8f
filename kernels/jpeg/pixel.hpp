#pragma once

// The arithmetic of libjpeg's "fancy" chroma upsampling and of its colour conversion. Along each subsampled
// axis, the two nearest samples are weighted 3 to 1.

#include <algorithm>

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

}  // namespace tensorprep
