#include "lib/inspect/drawing.hpp"

#include <algorithm>

namespace tensorprep {
namespace {

struct Glyph {
  int columns;
  int dots;  ///< Five rows, with the top left dot in the highest bit.
};

/// A digit has an octal digit for each row.
constexpr std::array<int, 10> kDigitGlyphs{075557, 026227, 071747, 071717, 055711,
                                           074717, 074757, 071111, 075757, 075717};

Glyph glyph_of(char letter) {
  if (letter >= '0' && letter <= '9') return {3, kDigitGlyphs[letter - '0']};
  if (letter == 'm') return {5, 0b00000'11110'10101'10101'10101};
  return {1, letter == '.' ? 1 : 0};
}

}  // namespace

Picture blank_picture(Size size, Colour colour) {
  Picture picture{Bytes(std::size_t{3} * size.width * size.height), size};
  fill(picture, {0, 0, size.width, size.height}, colour);
  return picture;
}

void paste(const Picture& picture, int left, int top, const Picture& part) {
  const std::size_t row_bytes = std::size_t{3} * part.size.width;
  for (std::size_t y = 0; y < static_cast<std::size_t>(part.size.height); ++y)
    std::copy_n(part.pixels.data() + y * row_bytes, row_bytes,
                picture.pixels.data() + 3 * ((top + y) * picture.size.width + left));
}

void fill(const Picture& picture, Rect area, Colour colour) {
  for (int y = std::max(area.top, 0); y < std::min(area.top + area.height, picture.size.height); ++y) {
    for (int x = std::max(area.left, 0); x < std::min(area.left + area.width, picture.size.width); ++x)
      std::ranges::copy(colour, picture.pixels.data() + 3 * (std::int64_t{y} * picture.size.width + x));
  }
}

void draw_text(const Picture& picture, int left, int top, std::string_view text, int dot, Colour colour) {
  for (const char letter : text) {
    const auto [columns, dots] = glyph_of(letter);
    for (int cell = 0; cell < 5 * columns; ++cell) {
      if ((dots >> (5 * columns - 1 - cell) & 1) != 0)
        fill(picture, {left + cell % columns * dot, top + cell / columns * dot, dot, dot}, colour);
    }
    left += (columns + 1) * dot;
  }
}

}  // namespace tensorprep
