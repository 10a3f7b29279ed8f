#pragma once

// A block's coefficients to its samples, by the integer inverse DCT that is libjpeg's default.

#include <algorithm>

#include "kernels/jpeg/plan.hpp"

namespace tensorprep {

struct alignas(16) BlockCoefficients {
  std::array<std::int16_t, kBlockValues> zigzag;
};

/// Where the coefficient of a row and a column comes in a scan: diagonals are walked in turn, up and down.
TENSORPREP_HOST_DEVICE constexpr int zigzag_index(int row, int column) {
  const bool is_late = row + column >= kBlockSide;  // The second half mirrors the first.
  const int y = is_late ? kBlockSide - 1 - row : row;
  const int x = is_late ? kBlockSide - 1 - column : column;
  const int index = (x + y) * (x + y + 1) / 2 + ((x + y) % 2 == 0 ? x : y);
  return is_late ? kBlockValues - 1 - index : index;
}

constexpr int kFirstPassShift = 11;
constexpr int kSecondPassShift = 18;

/// Loeffler's transform of eight values in place, with 13-bit constants, rounded by `kShift` bits.
/// Sums wrap, so that a damaged block is merely wrong.
template <int kStride, int kShift>
TENSORPREP_HOST_DEVICE void inverse_dct(std::int32_t* values) {
  const auto in = [values](std::ptrdiff_t index) {
    return static_cast<std::uint32_t>(values[index * kStride]);
  };
  const std::uint32_t sum = ((in(0) + in(4)) << 13) + (1U << (kShift - 1));
  const std::uint32_t difference = ((in(0) - in(4)) << 13) + (1U << (kShift - 1));
  const std::uint32_t turned = (in(2) + in(6)) * 4433;
  const std::uint32_t wide = turned + in(2) * 6270;
  const std::uint32_t narrow = turned - in(6) * 15137;
  const std::array even{sum + wide, difference + narrow, difference - narrow, sum - wide};
  const std::uint32_t all = (in(1) + in(3) + in(5) + in(7)) * 9633;
  const std::uint32_t of_1_7 = (in(1) + in(7)) * 7373;
  const std::uint32_t of_3_5 = (in(3) + in(5)) * 20995;
  const std::uint32_t of_3_7 = all - (in(3) + in(7)) * 16069;
  const std::uint32_t of_1_5 = all - (in(1) + in(5)) * 3196;
  const std::array odd{in(1) * 12299 - of_1_7 + of_1_5, in(3) * 25172 - of_3_5 + of_3_7,
                       in(5) * 16819 - of_3_5 + of_1_5, in(7) * 2446 - of_1_7 + of_3_7};
  for (std::ptrdiff_t index = 0; index < 4; ++index) {
    values[index * kStride] = static_cast<std::int32_t>(even[index] + odd[index]) >> kShift;
    values[(7 - index) * kStride] = static_cast<std::int32_t>(even[index] - odd[index]) >> kShift;
  }
}

/// Past these numbers of bits, before, between and after the two passes, libjpeg's own back ends wrap or
/// saturate, and so disagree. Only damage gives such values.
enum FittingBits { kInputBits = 13, kHalfwayBits = 14, kOutputBits = 9 };

TENSORPREP_HOST_DEVICE inline bool all_fit(const std::array<std::int32_t, kBlockValues>& values,
                                           FittingBits bits) {
  std::uint32_t magnitudes = 0;
  for (const std::int32_t value : values) magnitudes |= value < 0 ? -value : value;
  return magnitudes >> bits == 0;
}

/// Writes block `index`, counted through the planes. Returns false if its values do not fit.
TENSORPREP_HOST_DEVICE inline bool reconstruct_block(const JpegFrame& frame, const JpegTables& tables,
                                                     const BlockCoefficients* blocks, int index,
                                                     std::uint64_t* planes) {
  const int component =
      index < frame.plane_start(1) ? 0 : 1 + (index - frame.plane_start(1)) / frame.unit_count();
  const int width = frame.plane_width(component);
  const int x = (index - frame.plane_start(component)) % width;
  const int y = (index - frame.plane_start(component)) / width;
  const Size share = component == 0 ? frame.luma_blocks : Size{1, 1};
  const int unit = y / share.height * frame.units().width + x / share.width;
  const int of_unit =
      component == 0 ? y % share.height * share.width + x % share.width : frame.unit_luma() + component - 1;
  const BlockCoefficients block = blocks[unit * frame.unit_blocks() + of_unit];

  std::array<std::int32_t, kBlockValues> values;
  TENSORPREP_UNROLL
  for (int at = 0; at < kBlockValues; ++at)
    values[at] = block.zigzag[zigzag_index(at / kBlockSide, at % kBlockSide)] * tables.steps[component][at];
  bool fits = all_fit(values, kInputBits);
  TENSORPREP_UNROLL
  for (std::size_t column = 0; column < kBlockSide; ++column)
    inverse_dct<kBlockSide, kFirstPassShift>(&values[column]);
  fits &= all_fit(values, kHalfwayBits);
  planes += static_cast<std::size_t>(index - x) * kBlockSide + x;
  TENSORPREP_UNROLL
  for (std::size_t row = 0; row < kBlockSide; ++row) {
    inverse_dct<1, kSecondPassShift>(&values[row * kBlockSide]);
    std::uint64_t samples = 0;
    for (std::size_t column = 0; column < kBlockSide; ++column)
      samples |= static_cast<std::uint64_t>(std::clamp(values[row * kBlockSide + column] + 128, 0, 255))
                 << 8 * column;
    planes[row * width] = samples;
  }
  return fits && all_fit(values, kOutputBits);
}

}  // namespace tensorprep
