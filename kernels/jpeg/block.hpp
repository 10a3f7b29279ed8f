#pragma once

// Turns a block's coefficients into samples, by dequantisation and libjpeg's default integer IDCT
// (JDCT_ISLOW).

#include <algorithm>

#include "kernels/jpeg/plan.hpp"

namespace tensorprep {

/// Returns a coefficient's index in zigzag order, which follows the antidiagonals in alternating directions.
TENSORPREP_HOST_DEVICE constexpr int zigzag_index(int row, int column) {
  const bool is_mirrored = row + column >= kBlockSide;  // The second half mirrors the first.
  const int y = is_mirrored ? kBlockSide - 1 - row : row;
  const int x = is_mirrored ? kBlockSide - 1 - column : column;
  const int index = (x + y) * (x + y + 1) / 2 + ((x + y) % 2 == 0 ? x : y);
  return is_mirrored ? kBlockValues - 1 - index : index;
}

/// The column pass drops the constants' 13 fractional bits, except for 2 that it keeps for precision. The row
/// pass drops its own 13, those 2, and 3 more to divide by 8.
constexpr int kColumnPassShift = 11;
constexpr int kRowPassShift = 18;

/// Loeffler's IDCT, in place, of eight values that lie `kStride` apart. The constants have 13 fractional
/// bits, and the results are shifted right by `kShift` with rounding. The arithmetic is unsigned, so that
/// overflow in a damaged block is not undefined behaviour.
template <int kStride, int kShift>
TENSORPREP_HOST_DEVICE void idct_1d(std::int32_t* values) {
  const auto in = [values](std::ptrdiff_t index) {
    return static_cast<std::uint32_t>(values[index * kStride]);
  };
  const std::uint32_t sum = ((in(0) + in(4)) << 13) + (1U << (kShift - 1));
  const std::uint32_t difference = ((in(0) - in(4)) << 13) + (1U << (kShift - 1));
  const std::uint32_t rotation = (in(2) + in(6)) * 4433;
  const std::uint32_t outer = rotation + in(2) * 6270;
  const std::uint32_t inner = rotation - in(6) * 15137;
  const std::array even{sum + outer, difference + inner, difference - inner, sum - outer};
  const std::uint32_t odd_common = (in(1) + in(3) + in(5) + in(7)) * 9633;
  const std::uint32_t of_1_7 = (in(1) + in(7)) * 7373;
  const std::uint32_t of_3_5 = (in(3) + in(5)) * 20995;
  const std::uint32_t of_3_7 = odd_common - (in(3) + in(7)) * 16069;
  const std::uint32_t of_1_5 = odd_common - (in(1) + in(5)) * 3196;
  const std::array odd{in(1) * 12299 - of_1_7 + of_1_5, in(3) * 25172 - of_3_5 + of_3_7,
                       in(5) * 16819 - of_3_5 + of_1_5, in(7) * 2446 - of_1_7 + of_3_7};
  for (std::ptrdiff_t index = 0; index < 4; ++index) {
    values[index * kStride] = static_cast<std::int32_t>(even[index] + odd[index]) >> kShift;
    values[(7 - index) * kStride] = static_cast<std::int32_t>(even[index] - odd[index]) >> kShift;
  }
}

/// The max bits of a magnitude before, between and after the two IDCT passes. Beyond these, libjpeg's own
/// implementations disagree, because some wrap and others saturate. Only damaged files have such values.
enum RangeBits { kInputBits = 13, kIntermediateBits = 14, kOutputBits = 9 };

TENSORPREP_HOST_DEVICE inline bool all_fit(const std::array<std::int32_t, kBlockValues>& values,
                                           RangeBits bits) {
  std::uint32_t magnitudes = 0;
  for (const std::int32_t value : values) magnitudes |= value < 0 ? -value : value;
  return magnitudes >> bits == 0;
}

/// Dequantises and transforms one block, and writes each row of its samples as one word. The rows of `out`
/// lie `pitch` words apart. Returns false if a value exceeds its RangeBits.
TENSORPREP_HOST_DEVICE inline bool reconstruct_block(
    const BlockCoefficients& block, const std::array<std::uint16_t, kBlockValues>& quantisation,
    std::uint64_t* out, std::size_t pitch) {
  std::array<std::int32_t, kBlockValues> values;
  TENSORPREP_UNROLL
  for (int at = 0; at < kBlockValues; ++at)
    values[at] = block.zigzag[zigzag_index(at / kBlockSide, at % kBlockSide)] * quantisation[at];
  bool fits = all_fit(values, kInputBits);
  TENSORPREP_UNROLL
  for (std::size_t column = 0; column < kBlockSide; ++column)
    idct_1d<kBlockSide, kColumnPassShift>(&values[column]);
  fits &= all_fit(values, kIntermediateBits);
  TENSORPREP_UNROLL
  for (std::size_t row = 0; row < kBlockSide; ++row) {
    idct_1d<1, kRowPassShift>(&values[row * kBlockSide]);
    std::uint64_t samples = 0;
    for (std::size_t column = 0; column < kBlockSide; ++column)
      samples |= static_cast<std::uint64_t>(std::clamp(values[row * kBlockSide + column] + 128, 0, 255))
                 << 8 * column;
    out[row * pitch] = samples;
  }
  return fits && all_fit(values, kOutputBits);
}

}  // namespace tensorprep
