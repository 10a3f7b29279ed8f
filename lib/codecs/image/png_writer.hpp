#pragma once

#include <array>
#include <string>

#include "kernels/common/row_span.hpp"
#include "lib/common/bytes.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

enum class PngPixels { gray8, gray16, indexed8 };

/// Encodes packed, little-endian pixels that come in long runs, as a mask's do. The bytes depend on
/// nothing but the pixels: no compression library, and so no version of one, has a say.
std::string encode_mask_png(const std::uint8_t* pixels, Size size, PngPixels kind);

/// Gives the file that `encode_mask_png` gives for 8-bit pixels that are 255 in `spans` and 0 elsewhere,
/// without making those pixels. The spans come row by row from the left, and no two of them touch.
std::string encode_spans_png(std::span<const RowSpan> spans, Size size, PngPixels kind);

/// Encodes a photograph of packed `gray`, `rgb` or `bgr` pixels. Its bytes too depend only on the pixels.
std::string encode_picture_png(const std::uint8_t* pixels, Size size, PixelFormat format);

/// The colour of a value in an indexed PNG: PASCAL VOC's.
std::array<std::uint8_t, 3> palette_colour(std::uint32_t value);

}  // namespace tensorprep
