#pragma once

// Marks and labels on RGB pictures. What lies beyond a picture's edges is left out.

#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour kWhite{255, 255, 255};

Picture blank_picture(Size size, Colour colour);

/// `part` must fit.
void paste(const Picture& picture, int left, int top, const Picture& part);

void fill(const Picture& picture, Rect area, Colour colour);

/// Writes digits, points and the letter m, five dots high. A dot is a square of `dot` pixels.
void draw_text(const Picture& picture, int left, int top, std::string_view text, int dot, Colour colour);

}  // namespace tensorprep
