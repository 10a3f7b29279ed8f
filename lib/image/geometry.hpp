#pragma once

#include "tensorprep/image.hpp"

namespace tensorprep {

/// Kernels count an image's pixels in 32 bits.
constexpr std::int64_t kMostImagePixels = (std::int64_t{1} << 31) - (1 << 16);

inline std::int64_t pixel_count(Size size) { return std::int64_t{size.width} * size.height; }

/// Output pixels for each source pixel under the affine filter, across and down.
std::array<float, 2> affine_scales(const ImageSettings& settings, Size source, Size resized);

}  // namespace tensorprep
