#pragma once

// Huffman decoding from any bit. A walk from a wrong place soon falls into step with the right one, so
// every piece of a scan is walked from a guess, and again whenever the piece before it ends elsewhere.

#include <algorithm>
#include <span>

#include "kernels/jpeg/plan.hpp"

namespace tensorprep {

/// A scan whose pieces have not fallen into step by then is quicker on the CPU.
constexpr int kMaxScanRounds = 100;

struct ScanPlace {
  std::uint32_t bit = 0;
  int coefficient = 0;  ///< In zigzag order.
  int block_of_unit = 0;

  [[nodiscard]] TENSORPREP_HOST_DEVICE bool is(const ScanPlace& other) const {
    return bit == other.bit && coefficient == other.coefficient && block_of_unit == other.block_of_unit;
  }
};

/// Blocks finished, and each component's DC differences added up.
struct ScanSums {
  std::uint32_t blocks;
  std::array<std::uint32_t, 3> dc;

  [[nodiscard]] TENSORPREP_HOST_DEVICE ScanSums plus(const ScanSums& other) const {
    return {blocks + other.blocks, {dc[0] + other.dc[0], dc[1] + other.dc[1], dc[2] + other.dc[2]}};
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE ScanSums minus(const ScanSums& other) const {
    return {blocks - other.blocks, {dc[0] - other.dc[0], dc[1] - other.dc[1], dc[2] - other.dc[2]}};
  }
};

struct ScanWalk {
  ScanPlace place;
  ScanSums sums{};
  bool is_regular = true;
};

/// The length << 8 | the symbol of the code at the top of `bits`; 0 if there is none.
TENSORPREP_HOST_DEVICE inline int code_at(const HuffmanTable& table, std::uint32_t bits) {
  const int quick = table.quick[bits >> (32 - kQuickCodeBits)];
  if (quick != 0) return quick;
  int longer = 0;
  for (const std::uint32_t limit : table.limit) longer += (bits >> 16) >= limit ? 1 : 0;
  if (longer == HuffmanTable::kLongLengths) return 0;
  const int length = kQuickCodeBits + 1 + longer;
  return length << 8 | table.symbols[static_cast<int>(bits >> (32 - length)) + table.to_index[longer]];
}

/// The signed number in the top `size` of `bits`.
TENSORPREP_HOST_DEVICE inline std::uint32_t number_at(std::uint32_t bits, int size) {
  const std::uint32_t magnitude = (bits >> 1) >> (31 - size);
  return magnitude - (((1U << size) - 1) & ((bits >> 31) - 1));  // A leading 0 means negative.
}

class ScanWalker {
 public:
  TENSORPREP_HOST_DEVICE ScanWalker(const JpegFrame& frame, const HuffmanTables& tables,
                                    const std::uint32_t* words, std::span<const ScanPiece> pieces)
      : tables_(tables.data()),
        words_(words),
        pieces_(pieces),
        unit_luma_(frame.unit_luma()),
        unit_blocks_(frame.unit_blocks()) {}

  /// Such a piece's start is known.
  [[nodiscard]] TENSORPREP_HOST_DEVICE bool begins_interval(std::size_t piece) const {
    return piece == 0 || pieces_[piece - 1].first_block != pieces_[piece].first_block;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE ScanWalk survey(std::size_t piece, ScanPlace start) const {
    return walk<false>({start}, pieces_[piece].end, 0, nullptr);
  }

  /// Stores a piece's coefficients, in zigzag order, into zeroed blocks. `before` covers its interval's
  /// earlier pieces. Returns false for whatever libjpeg would warn of or paper over.
  TENSORPREP_HOST_DEVICE bool store(std::size_t piece, ScanPlace start, ScanSums before,
                                    std::int16_t* coefficients) const {
    const ScanPiece bounds = pieces_[piece];
    before.blocks += bounds.first_block;
    const ScanWalk done = walk<true>({start, before}, bounds.end, bounds.end_block, coefficients);
    if (piece + 1 < pieces_.size() && !begins_interval(piece + 1))
      return done.is_regular && done.place.bit >= bounds.end;
    return done.is_regular && done.sums.blocks == bounds.end_block && bounds.end - done.place.bit < 8;
  }

 private:
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t word(std::uint32_t index) const {
#ifdef __CUDA_ARCH__
    return __byte_perm(__ldg(words_ + index), 0, 0x0123);
#else
    return __builtin_bswap32(words_[index]);
#endif
  }

  template <bool kStores>
  TENSORPREP_HOST_DEVICE ScanWalk walk(ScanWalk state, std::uint32_t end_bit, std::uint32_t end_block,
                                       std::int16_t* coefficients) const {
    auto& [bit, coefficient, block_of_unit] = state.place;
    std::uint32_t at = bit / 32;
    std::uint64_t window = std::uint64_t{word(at)} << 32 | word(at + 1);
    std::uint32_t ahead = word(at + 2);
    while (bit < end_bit && (!kStores || state.sums.blocks < end_block)) {
      const auto bits = static_cast<std::uint32_t>(window << bit % 32 >> 32);
      const int component = std::max(block_of_unit - unit_luma_ + 1, 0);
      const int code = code_at(tables_[(component != 0 ? 2 : 0) + (coefficient != 0 ? 1 : 0)], bits);
      const int length = std::max(code >> 8, 1);
      const int zeros = code >> 4 & 15;
      const int size = code & 15;
      std::uint32_t value = number_at(bits << length, size);
      const bool is_dc = coefficient == 0;
      const std::uint32_t difference = is_dc ? value : 0;
      for (int index = 0; index < 3; ++index) {  // Unrolled, which keeps the sums in registers.
        if (index == component) state.sums.dc[index] += difference;
        if (index == component && is_dc) value = state.sums.dc[index];
      }
      const bool has_value = is_dc || size != 0;
      coefficient += has_value || zeros == 15 ? zeros : kBlockValues;
      if constexpr (kStores) {
        state.is_regular &= code != 0 && (!has_value || coefficient < kBlockValues);
        if (has_value && coefficient < kBlockValues)
          coefficients[std::size_t{state.sums.blocks} * kBlockValues + coefficient] =
              static_cast<std::int16_t>(value);
      }
      if (++coefficient >= kBlockValues) {
        coefficient = 0;
        ++state.sums.blocks;
        block_of_unit = block_of_unit + 1 == unit_blocks_ ? 0 : block_of_unit + 1;
      }
      bit += length + size;
      if (bit / 32 != at) {
        window = window << 32 | ahead;
        ahead = word(++at + 2);
      }
    }
    return state;
  }

  const HuffmanTable* tables_;
  const std::uint32_t* words_;
  std::span<const ScanPiece> pieces_;
  int unit_luma_;
  int unit_blocks_;
};

}  // namespace tensorprep
