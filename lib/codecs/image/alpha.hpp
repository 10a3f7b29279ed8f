#pragma once

// Laying a picture on an opaque background. Nothing here is for `Alpha::drop`.

#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

constexpr std::uint8_t background_level(Alpha background) { return background == Alpha::white ? 255 : 0; }

/// OpenCV has no such mode, so Pillow is the reference for a transparent picture under either loader.
constexpr ImageReading with_pillow(ImageReading reading) {
  reading.loader = Loader::pillow;
  return reading;
}

/// On an opaque background, the fixed-point arithmetic of `Image.alpha_composite` comes to the weighted mean,
/// rounded to nearest.
constexpr std::uint8_t composite(int level, int opacity, Alpha background) {
  return (level * opacity + background_level(background) * (255 - opacity) + 127) / 255;
}

/// RGB from RGBA whose colours are not premultiplied.
inline Bytes composite_rgba(std::span<const std::uint8_t> rgba, Alpha background) {
  Bytes pixels(rgba.size() / 4 * 3);
  std::uint8_t* out = pixels.data();
  for (std::size_t at = 0; at < rgba.size(); at += 4) {
    for (std::size_t channel = 0; channel < 3; ++channel)
      *out++ = composite(rgba[at + channel], rgba[at + 3], background);
  }
  return pixels;
}

}  // namespace tensorprep
