#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace tensorprep {

/// Red, green and blue for each index.
using Palette = std::array<std::array<std::uint8_t, 3>, 256>;

inline Palette gray_ramp() {
  Palette palette;
  for (std::size_t index = 0; index < palette.size(); ++index) palette[index].fill(index);
  return palette;
}

/// Whether each of the first entries is the grey of its index. Pillow drops such a palette, so that even an
/// index beyond its end is grey.
inline bool is_gray_ramp(const Palette& palette, std::size_t entries) {
  return std::equal(palette.begin(), palette.begin() + std::min(entries, palette.size()),
                    gray_ramp().begin());
}

inline void apply_palette(std::span<const std::uint8_t> indices, const Palette& palette, std::uint8_t* rgb) {
  for (const std::uint8_t index : indices) rgb = std::copy_n(palette[index].begin(), 3, rgb);
}

/// Value number `index` of a row of values of 1, 2, 4 or 8 bits, which begins at its first byte's highest
/// bit.
inline std::uint8_t packed_value(const std::uint8_t* row, std::size_t index, int bits) {
  const std::size_t bit = index * bits;
  return row[bit / 8] >> (8 - bits - bit % 8) & ((1 << bits) - 1);
}

}  // namespace tensorprep
