#pragma once

// The GPU's planes of Y, Cb and Cr samples: which blocks of them a wanted rectangle needs, and how they
// become upright pixels.

#include "kernels/jpeg/pixel.hpp"
#include "tensorprep/rect.hpp"

namespace tensorprep {

/// One component's samples, padded to whole MCUs.
struct JpegPlane {
  std::uint64_t* words = nullptr;  ///< A word is one row of a block.
  int pitch = 0;                   ///< In words, and so in blocks.
  Rect wanted;                     ///< In blocks. The others are left undefined.

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint64_t* block(int x, int y) const {
    return words + static_cast<std::size_t>(y) * kBlockSide * pitch + x;
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::uint8_t* row(int y) const {
    return reinterpret_cast<const std::uint8_t*>(words + static_cast<std::size_t>(y) * pitch);
  }
};

/// Pixels are converted in quads: four in a stored row, from a column that is a multiple of four.
constexpr int kQuad = 4;
using Quad = std::array<std::uint32_t, kQuad>;

class JpegPlanes {
 public:
  /// `words` has room for kBlockSide words for each block of the frame. `wanted` is in stored pixels.
  JpegPlanes(const JpegFrame& frame, const Rect& wanted, std::uint64_t* words)
      : frame_(frame), mcus_per_row_(frame.mcus().width) {
    for (int component = 0; component < frame.components; ++component) {
      const Size sampling = component == 0 ? frame.luma_sampling : Size{1, 1};
      const auto [left, right] = blocks_of(wanted.left, wanted.width, frame.stored.width,
                                           frame.luma_sampling.width / sampling.width);
      const auto [top, bottom] = blocks_of(wanted.top, wanted.height, frame.stored.height,
                                           frame.luma_sampling.height / sampling.height);
      planes_[component] = {words, mcus_per_row_ * sampling.width, {left, top, right - left, bottom - top}};
      words += std::size_t{kBlockSide} * frame.mcu_count() * frame.blocks_per_mcu(component);
    }
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE const JpegPlane& plane(int component) const {
    return planes_[component];
  }

  /// Returns the place in the scan of a plane's block.
  [[nodiscard]] TENSORPREP_HOST_DEVICE int scan_index(int component, int x, int y) const {
    if (component != 0)
      return (y * mcus_per_row_ + x) * frame_.blocks_per_mcu() + frame_.luma_blocks_per_mcu() + component - 1;
    // A sampling factor is 1 or 2, so one less serves as both a shift and a mask.
    const int x_bits = frame_.luma_sampling.width - 1;
    const int y_bits = frame_.luma_sampling.height - 1;
    return ((y >> y_bits) * mcus_per_row_ + (x >> x_bits)) * frame_.blocks_per_mcu() + 2 * (y & y_bits) +
           (x & x_bits);
  }

  /// Returns grey levels, or RGB as `ycbcr_to_rgb` packs it. Pixels past the right edge are arbitrary.
  [[nodiscard]] TENSORPREP_HOST_DEVICE Quad quad(int x, int y) const {
    Quad pixels = samples(planes_[0].row(y) + x);
    if (frame_.components == 1) return pixels;
    const Quad cb = chroma(planes_[1], x, y);
    const Quad cr = chroma(planes_[2], x, y);
    for (int at = 0; at < kQuad; ++at)
      pixels[at] =
          ycbcr_to_rgb(static_cast<int>(pixels[at]), static_cast<int>(cb[at]), static_cast<int>(cr[at]));
    return pixels;
  }

  /// Returns a stored pixel's index in the upright picture, whose rows lie `pitch` pixels apart.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::size_t upright_index(int x, int y, std::size_t pitch) const {
    if (starts_at_right(frame_.orientation)) x = frame_.stored.width - 1 - x;
    if (starts_at_bottom(frame_.orientation)) y = frame_.stored.height - 1 - y;
    return swaps_axes(frame_.orientation) ? x * pitch + y : y * pitch + x;
  }

 private:
  /// Returns the first and one past the last block that some pixels need, along an axis of `length` pixels
  /// that has a sample for every `subsampling` of them. Upsampling reads one sample further on each side.
  static std::pair<int, int> blocks_of(int first, int count, int length, int subsampling) {
    const int margin = subsampling - 1;
    return {std::max(first - margin, 0) / (kBlockSide * subsampling),
            ceil_div(std::min(first + count + margin, length), kBlockSide * subsampling)};
  }

  TENSORPREP_HOST_DEVICE static Quad samples(const std::uint8_t* aligned) {
#ifdef __CUDA_ARCH__
    const uchar4 bytes = __ldg(reinterpret_cast<const uchar4*>(aligned));
    return {bytes.x, bytes.y, bytes.z, bytes.w};
#else
    return {aligned[0], aligned[1], aligned[2], aligned[3]};
#endif
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE Quad chroma(const JpegPlane& plane, int x, int y) const {
    if (frame_.luma_sampling.width == 1) return samples(plane.row(y) + x);
    const bool is_420 = frame_.luma_sampling.height == 2;
    const std::uint8_t* near = plane.row(is_420 ? y / 2 : y);
    const std::uint8_t* far = plane.row(is_420 ? second_nearest_sample(y, frame_.stored.height) : y);
    // The quad lies over the middle two of these columns of samples.
    Quad vertical_sums;
    for (int at = 0; at < kQuad; ++at) {
      const int column = std::min(std::max(x / 2 + at - 1, 0), (frame_.stored.width - 1) / 2);
      vertical_sums[at] = 3 * near[column] + far[column];
    }
    Quad upsampled;
    for (int at = 0; at < kQuad; ++at) {
      const int nearest = 1 + at / 2;
      upsampled[at] = (3 * vertical_sums[nearest] + vertical_sums[at % 2 == 0 ? nearest - 1 : nearest + 1] +
                       upsampling_bias(frame_, at)) >>
                      4;
    }
    return upsampled;
  }

  JpegFrame frame_;
  int mcus_per_row_;
  std::array<JpegPlane, 3> planes_{};
};

}  // namespace tensorprep
