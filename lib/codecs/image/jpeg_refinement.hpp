#pragma once

// A refinement scan counts its runs over the coefficients that are still zero, and sends a correction bit for
// each other one that a run passes. These helpers do both from a mask of a block's nonzero coefficients,
// eight at a time and without a branch that depends on the data.

#include <bit>
#include <cstring>

#include "kernels/jpeg/plan.hpp"

namespace tensorprep::refinement {

/// What each value of one byte of a mask implies for its eight coefficients.
struct ByteTables {
  /// For each zero in turn, the number of nonzero coefficients before it.
  std::array<std::array<std::uint8_t, 8>, 256> nonzeros_before{};
  /// For each nonzero coefficient, its bit among the corrections, of which the last is the lowest.
  std::array<std::array<std::int16_t, 8>, 256> correction_bit{};
  std::array<std::uint8_t, 256> nonzeros{};
};

alignas(64) inline constexpr ByteTables kByteTables = [] {
  ByteTables tables;
  for (unsigned byte = 0; byte < 256; ++byte) {
    std::uint8_t& nonzeros = tables.nonzeros[byte];
    for (unsigned index = 0; index < 8; ++index) {
      if ((byte >> index & 1) == 0) {
        tables.nonzeros_before[byte][index - nonzeros] = nonzeros;
      } else {
        tables.correction_bit[byte][index] =
            static_cast<std::int16_t>(1 << std::popcount(byte >> index >> 1));
        ++nonzeros;
      }
    }
  }
  return tables;
}();

/// For each zero of a block in turn, the number of nonzero coefficients before it. So zero i is coefficient
/// `i + nonzeros_before[i]`. Sixteen further zeros, the longest run, follow the block.
class ZeroIndex {
 public:
  /// Returns the number of nonzero coefficients.
  unsigned build(std::uint64_t mask) {
    unsigned nonzeros = 0;
#pragma GCC unroll 10
    for (unsigned first = 0; first < kBlockValues + 16; first += 8, mask >>= 8) {
      const std::uint64_t counts = std::bit_cast<std::uint64_t>(kByteTables.nonzeros_before[mask & 255]) +
                                   nonzeros * std::uint64_t{0x0101010101010101};
      std::memcpy(&nonzeros_before_[first - nonzeros], &counts, sizeof counts);
      nonzeros += kByteTables.nonzeros[mask & 255];
    }
    return nonzeros;
  }

  [[nodiscard]] unsigned nonzeros_before(unsigned zero) const { return nonzeros_before_[zero]; }

 private:
  std::array<std::uint8_t, kBlockValues + 16> nonzeros_before_;
};

/// Adds `step` to the magnitude of each coefficient of `mask` whose correction bit is set. The last
/// coefficient has the lowest bit of `corrections`.
inline void apply_corrections(std::uint64_t mask, std::uint64_t corrections, std::int16_t step,
                              BlockCoefficients& block) {
  // Every x86-64 and ARM64 processor has vectors of this size.
  using Shorts = std::int16_t __attribute__((vector_size(16)));
#pragma GCC unroll 8
  for (int first = kBlockValues - 8; first >= 0; first -= 8) {
    const std::size_t byte = mask >> first & 255;
    const Shorts bits =
        std::bit_cast<Shorts>(kByteTables.correction_bit[byte]) & static_cast<std::int16_t>(corrections);
    Shorts values;
    std::memcpy(&values, &block.zigzag[first], sizeof values);
    const Shorts signs = values >> 15;
    values += (((bits > 0) & step) ^ signs) - signs;
    std::memcpy(&block.zigzag[first], &values, sizeof values);
    corrections >>= kByteTables.nonzeros[byte];
  }
}

}  // namespace tensorprep::refinement
