#pragma once

#include <array>
#include <string>

#include "lib/common/bytes.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

enum class PngPixels { gray8, gray16, indexed8 };

/// Encodes packed, little-endian pixels that come in long runs, as a mask's do. The bytes depend on
/// nothing but the pixels: no compression library, and so no version of one, has a say.
std::string encode_mask_png(const std::uint8_t* pixels, Size size, PngPixels kind);

/// Encodes a photograph of packed `gray`, `rgb` or `bgr` pixels. Its bytes too depend only on the pixels.
std::string encode_picture_png(const std::uint8_t* pixels, Size size, PixelFormat format);

/// The colour of a value in an indexed PNG: PASCAL VOC's.
std::array<std::uint8_t, 3> palette_colour(std::uint32_t value);

}  // namespace tensorprep
