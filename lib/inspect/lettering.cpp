#include "lib/inspect/lettering.hpp"

#include <stb_easy_font.h>

#include <algorithm>

namespace tensorprep {
namespace {

/// The plain letters for U+00C0 to U+00FF, which UTF-8 writes as 0xC3 and one more byte.
constexpr std::string_view kUnaccented = "AAAAAAACEEEEIIIIDNOOOOOxOUUUUY?saaaaaaaceeeeiiiidnooooo/ouuuuy?y";

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

std::string in_ascii(std::string_view text) {
  std::string ascii;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\xC3' && at + 1 < text.size() && continues_character(text[at + 1])) {
      ascii += kUnaccented[text[++at] & 0x3F];
    } else if (!continues_character(text[at])) {
      ascii += text[at] >= ' ' && text[at] <= '~' ? text[at] : '?';
    }
  }
  return ascii;
}

int width_in_dots(std::string ascii) { return stb_easy_font_width(ascii.data()); }

}  // namespace

Lettering::Lettering(std::string_view text, int max_width, Keep keep) : ascii_(in_ascii(text)) {
  lacks_letters_ = std::ranges::count(ascii_, '?') > std::ranges::count(text, '?');
  const std::string whole = ascii_;
  // No letter is narrower than a dot, so the search can start at `max_width` letters.
  for (auto kept = std::min<std::size_t>(whole.size(), max_width); width() > max_width && kept > 0; --kept)
    ascii_ = keep == Keep::start ? whole.substr(0, kept) + "..." : "..." + whole.substr(whole.size() - kept);
}

int Lettering::width() const { return width_in_dots(ascii_); }

void Lettering::draw(const Picture& picture, int left, int top, int dot) const {
  // The font gives each stroke as a rectangle, clockwise from its top left corner.
  struct Corner {
    float x, y, z;
    stb_easy_font_color colour;
  };
  using Stroke = std::array<Corner, 4>;
  constexpr std::size_t kMaxStrokesPerLetter = 16;
  std::vector<Stroke> strokes(kMaxStrokesPerLetter * ascii_.size());
  std::string text = ascii_;
  strokes.resize(stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(Stroke))));
  const auto pixels = [dot](float dots) { return dot * static_cast<int>(dots); };
  for (const Stroke& stroke : strokes) {
    const Corner& first = stroke[0];
    const Corner& opposite = stroke[2];
    fill(picture,
         {left + pixels(first.x), top + pixels(first.y), pixels(opposite.x - first.x),
          pixels(opposite.y - first.y)},
         {});
  }
}

}  // namespace tensorprep
