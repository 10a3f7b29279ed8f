#pragma once

// Huffman decoding that can start at any bit of a scan, so that its pieces can be decoded in parallel.
// decode_cuda.cu explains how the right starting position of each piece is found.

#include <algorithm>
#include <span>

#include "kernels/jpeg/plan.hpp"

namespace tensorprep {

/// A scan whose pieces have not synchronised after this many rounds is declined, as the CPU is then quicker.
constexpr int kMaxSyncRounds = 100;

/// Where a decoder is, between two codes. The coefficient and the block select the next Huffman table, so two
/// decoders at equal positions read the same symbols from there on.
struct ScanPosition {
  std::uint32_t bit = 0;
  int coefficient = 0;  ///< In zigzag order: 0 is the DC coefficient, and 1 to 63 are the AC coefficients.
  int block_in_mcu = 0;

  [[nodiscard]] TENSORPREP_HOST_DEVICE bool equals(const ScanPosition& other) const {
    return bit == other.bit && coefficient == other.coefficient && block_in_mcu == other.block_in_mcu;
  }
};

/// The number of blocks finished, and the sum of each component's DC differences. A DC coefficient is coded
/// as its difference from the previous one, so the sum since the start of the restart interval is its value.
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

struct ScanState {
  ScanPosition position;
  ScanSums sums{};
  bool is_valid = true;
};

/// Returns `code length << 8 | symbol` for the Huffman code at the top of `bits`, or 0 if there is none. The
/// low four bits of a symbol give the size in bits of the value that follows the code. The high four bits of
/// an AC symbol give the run of zero coefficients before that value.
TENSORPREP_HOST_DEVICE inline int decode_symbol(const HuffmanTable& table, std::uint32_t bits) {
  const int lookup = table.lookup[bits >> (32 - kLookupBits)];
  if (lookup != 0) return lookup;
  int extra_bits = 0;
  for (const std::uint32_t limit : table.code_limit) extra_bits += (bits >> 16) >= limit ? 1 : 0;
  if (extra_bits == HuffmanTable::kLongLengths) return 0;
  const int length = kLookupBits + 1 + extra_bits;
  return length << 8 |
         table.symbols[static_cast<int>(bits >> (32 - length)) + table.symbol_offset[extra_bits]];
}

/// Returns the value in the top `size` bits of `bits` in two's complement. This is JPEG's EXTEND procedure.
TENSORPREP_HOST_DEVICE inline std::uint32_t extend_value(std::uint32_t bits, int size) {
  const std::uint32_t magnitude = (bits >> 1) >> (31 - size);
  return magnitude - (((1U << size) - 1) & ((bits >> 31) - 1));  // A leading 0 means negative.
}

class PieceDecoder {
 public:
  TENSORPREP_HOST_DEVICE PieceDecoder(const JpegFrame& frame, const HuffmanTables& tables,
                                      const std::uint32_t* words, std::span<const ScanPiece> pieces)
      : tables_(tables.data()),
        words_(words),
        pieces_(pieces),
        luma_blocks_per_mcu_(frame.luma_blocks_per_mcu()),
        blocks_per_mcu_(frame.blocks_per_mcu()) {}

  /// Whether a piece is the first of its restart interval, and so has a known starting position.
  [[nodiscard]] TENSORPREP_HOST_DEVICE bool begins_restart_interval(std::size_t piece) const {
    return piece == 0 || pieces_[piece - 1].first_block != pieces_[piece].first_block;
  }

  /// Decodes a piece without storing anything, to learn its end position and its sums. Invalid codes are
  /// skipped, because `start` may be a wrong guess.
  [[nodiscard]] TENSORPREP_HOST_DEVICE ScanState dry_run(std::size_t piece, ScanPosition start) const {
    return run<false>({start}, pieces_[piece].end_bit, 0, nullptr);
  }

  /// Decodes a piece from its true start, and stores its coefficients in zigzag order into zeroed blocks.
  /// `before` holds the sums of the restart interval's earlier pieces. Returns false for anything that
  /// libjpeg would warn of or silently repair.
  TENSORPREP_HOST_DEVICE bool decode(std::size_t piece, ScanPosition start, ScanSums before,
                                     std::int16_t* coefficients) const {
    const ScanPiece bounds = pieces_[piece];
    before.blocks += bounds.first_block;
    const ScanState last = run<true>({start, before}, bounds.end_bit, bounds.end_block, coefficients);
    if (piece + 1 < pieces_.size() && !begins_restart_interval(piece + 1))
      return last.is_valid && last.position.bit >= bounds.end_bit;
    // An interval's last piece must finish its last block, and leave only the padding to a whole byte.
    return last.is_valid && last.sums.blocks == bounds.end_block && bounds.end_bit - last.position.bit < 8;
  }

 private:
  /// Loads 32 bits of the scan, which is big-endian.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t word(std::uint32_t index) const {
#ifdef __CUDA_ARCH__
    return __byte_perm(__ldg(words_ + index), 0, 0x0123);
#else
    return __builtin_bswap32(words_[index]);
#endif
  }

  template <bool kStores>
  TENSORPREP_HOST_DEVICE ScanState run(ScanState state, std::uint32_t end_bit, std::uint32_t end_block,
                                       std::int16_t* coefficients) const {
    auto& [bit, coefficient, block_in_mcu] = state.position;
    std::uint32_t word_index = bit / 32;
    std::uint64_t window = std::uint64_t{word(word_index)} << 32 | word(word_index + 1);
    std::uint32_t next_word = word(word_index + 2);
    while (bit < end_bit && (!kStores || state.sums.blocks < end_block)) {
      const auto bits = static_cast<std::uint32_t>(window << bit % 32 >> 32);
      const int component = std::max(block_in_mcu - luma_blocks_per_mcu_ + 1, 0);
      const int code = decode_symbol(tables_[(component != 0 ? 2 : 0) + (coefficient != 0 ? 1 : 0)], bits);
      const int length = std::max(code >> 8, 1);
      const int zero_run = code >> 4 & 15;
      const int size = code & 15;
      std::uint32_t value = extend_value(bits << length, size);
      const bool is_dc = coefficient == 0;
      const std::uint32_t difference = is_dc ? value : 0;
      for (int index = 0; index < 3; ++index) {  // Constant indices keep the sums in registers.
        if (index == component) state.sums.dc[index] += difference;
        if (index == component && is_dc) value = state.sums.dc[index];
      }
      const bool has_value = is_dc || size != 0;
      // An AC symbol without a value stands for 16 zeros (ZRL) if its run is 15, and else ends the block
      // (EOB).
      coefficient += has_value || zero_run == 15 ? zero_run : kBlockValues;
      if constexpr (kStores) {
        state.is_valid &= code != 0 && (!has_value || coefficient < kBlockValues);
        if (has_value && coefficient < kBlockValues)
          coefficients[std::size_t{state.sums.blocks} * kBlockValues + coefficient] =
              static_cast<std::int16_t>(value);
      }
      if (++coefficient >= kBlockValues) {
        coefficient = 0;
        ++state.sums.blocks;
        block_in_mcu = block_in_mcu + 1 == blocks_per_mcu_ ? 0 : block_in_mcu + 1;
      }
      bit += length + size;
      if (bit / 32 != word_index) {
        window = window << 32 | next_word;
        next_word = word(++word_index + 2);
      }
    }
    return state;
  }

  const HuffmanTable* tables_;
  const std::uint32_t* words_;
  std::span<const ScanPiece> pieces_;
  int luma_blocks_per_mcu_;
  int blocks_per_mcu_;
};

}  // namespace tensorprep
