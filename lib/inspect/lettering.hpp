#pragma once

#include "lib/inspect/drawing.hpp"

namespace tensorprep {

/// A line of anyone's text, in stb's font. That font has only ASCII, so a Latin letter loses its accent, and
/// any other character becomes a question mark. Lengths are in the font's dots.
class Lettering {
 public:
  static constexpr int kHeight = 11;

  /// The part that is left of a text that is too wide.
  enum class Keep { start, end };

  Lettering(std::string_view text, int max_width, Keep keep);

  [[nodiscard]] int width() const;

  /// Whether a character has become a question mark.
  [[nodiscard]] bool lacks_letters() const { return lacks_letters_; }

  /// Writes it in black. A dot is a square of `dot` pixels.
  void draw(const Picture& picture, int left, int top, int dot) const;

 private:
  std::string ascii_;
  bool lacks_letters_ = false;
};

}  // namespace tensorprep
