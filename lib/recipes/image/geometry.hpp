#pragma once

#include "tensorprep/image.hpp"

namespace tensorprep {

/// Kernels count an image's pixels in 32 bits.
constexpr std::int64_t kMaxImagePixels = (std::int64_t{1} << 31) - (1 << 16);

inline std::int64_t pixel_count(Size size) { return std::int64_t{size.width} * size.height; }

/// The size that valid settings resize a picture to.
Size resized_size(const ImageSettings& settings, Size source);

/// `place_image` for valid settings. A `given_size` replaces the one that their size rule would resize to.
Placement place_picture(const ImageSettings& settings, Size source, std::optional<Size> given_size);

/// A warp's output pixels for each source pixel, horizontally and vertically.
std::pair<float, float> warp_scales(const ImageSettings& settings, Size source, Size resized);

}  // namespace tensorprep
