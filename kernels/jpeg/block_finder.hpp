#pragma once

// Finds where the blocks of a scan start. It can begin at any bit, so that threads can share a scan, and it
// reads only the lengths of codes and values. find_blocks_cuda.cu explains how each thread learns where to
// begin.

#include <algorithm>
#include <span>

#include "kernels/jpeg/entropy.hpp"

namespace tensorprep {

/// Where a decoder is, between two codes. The coefficient and the block select the next Huffman table, so two
/// decoders at equal positions read the same symbols from there on.
struct ScanPosition {
  std::uint32_t bit = 0;
  std::uint32_t coefficient = 0;  ///< In zigzag order: 0 is the DC coefficient, and the rest are AC.
  int block_in_mcu = 0;

  [[nodiscard]] TENSORPREP_HOST_DEVICE bool equals(const ScanPosition& other) const {
    return bit == other.bit && coefficient == other.coefficient && block_in_mcu == other.block_in_mcu;
  }
};

struct ScanState {
  ScanPosition position;
  std::uint32_t blocks = 0;  ///< How many have been finished.
  bool is_valid = true;
};

constexpr std::uint32_t kStepTableEntries = 2 << kLookupBits;

/// A table for each of the `HuffmanTables` in turn, from the next bits to a step, or to 0 if the table has
/// too few of them. A step's low five bits give the joint length of a code and its value, and its high byte
/// says how far the zigzag index advances.
using StepTables = std::array<std::uint16_t, std::tuple_size_v<HuffmanTables> * kStepTableEntries>;

class BlockFinder {
 public:
  TENSORPREP_HOST_DEVICE BlockFinder(const JpegFrame& frame, const HuffmanTables& tables,
                                     const StepTables& steps, const std::uint32_t* scan,
                                     std::span<const ScanPiece> pieces)
      : tables_(tables.data()),
        steps_(steps.data()),
        scan_(scan),
        pieces_(pieces),
        luma_blocks_per_mcu_(frame.luma_blocks_per_mcu()),
        // If all blocks have the same codes, a wrong guess of the block would never be corrected, and is
        // harmless.
        blocks_per_mcu_(frame.chroma_has_own_codes ? frame.blocks_per_mcu() : 1) {}

  /// Returns one entry of the `StepTables`.
  TENSORPREP_HOST_DEVICE static std::uint16_t table_step(const HuffmanTables& tables, std::uint32_t index) {
    const HuffmanTable& table = tables[index / kStepTableEntries];
    const bool is_dc = (index & kStepTableEntries) == 0;
    index %= kStepTableEntries;
    const std::uint32_t bits = (index + kFineOffset) << 16;
    if (bits >> (32 - kLookupBits) < index) return step_of(decode_symbol(table, bits), is_dc);
    return table.lookup[index] == 0 ? 0 : step_of(table.lookup[index], is_dc);
  }

  /// Whether a piece is the first of its restart interval, and so has a known starting position.
  [[nodiscard]] TENSORPREP_HOST_DEVICE bool begins_restart_interval(std::size_t piece) const {
    return piece == 0 || pieces_[piece - 1].first_block != pieces_[piece].first_block;
  }

  /// Runs up to a piece from the pretence that an MCU starts a little before it.
  [[nodiscard]] TENSORPREP_HOST_DEVICE ScanPosition guess_start(std::size_t piece) const {
    const std::uint32_t begin = pieces_[piece].begin_bit;
    if (begins_restart_interval(piece)) return {begin};
    return run<false>({{begin - kRunUpBits}}, begin, 0, nullptr).position;
  }

  /// Learns where a piece ends and how many blocks it finishes. Invalid codes are skipped, because `start`
  /// may be a wrong guess.
  [[nodiscard]] TENSORPREP_HOST_DEVICE ScanState dry_run(std::size_t piece, ScanPosition start) const {
    return run<false>({start}, pieces_[piece].end_bit, 0, nullptr);
  }

  /// Runs a piece from its true start, and stores the bit at which each block starts. `blocks_before` were
  /// finished by the restart interval's earlier pieces. Returns false for anything that libjpeg would warn of
  /// or silently repair.
  TENSORPREP_HOST_DEVICE bool store_starts(std::size_t piece, ScanPosition start, std::uint32_t blocks_before,
                                           BlockStart* starts) const {
    const ScanPiece bounds = pieces_[piece];
    if (begins_restart_interval(piece)) starts[bounds.first_block].bit = bounds.begin_bit;
    const ScanState last =
        run<true>({start, bounds.first_block + blocks_before}, bounds.end_bit, bounds.end_block, starts);
    if (piece + 1 < pieces_.size() && !begins_restart_interval(piece + 1))
      return last.is_valid && last.position.bit >= bounds.end_bit;
    // An interval's last piece must finish its last block, and leave only the padding to a whole byte.
    return last.is_valid && last.blocks == bounds.end_block && bounds.end_bit - last.position.bit < 8;
  }

 private:
  static constexpr std::uint32_t kRunUpBits = 1024;
  static constexpr int kFineOffset = (1 << kMaxCodeBits) - kStepTableEntries;
  /// Marks the steps that have no value, and so may advance past the end of their block.
  static constexpr std::uint32_t kMayOverrun = 0x80;

  static_assert(kRunUpBits <= kScanPieceBits);

  /// A long code in any one thread would hold up its whole warp. But long codes have the highest bit
  /// patterns, so the upper half of a table is indexed by all 16 bits of those, and its lower half by
  /// kLookupBits.
  TENSORPREP_HOST_DEVICE static std::uint32_t table_index(std::uint32_t bits) {
    return std::max(static_cast<int>(bits >> (32 - kLookupBits)), static_cast<int>(bits >> 16) - kFineOffset);
  }

  TENSORPREP_HOST_DEVICE static std::uint32_t step_of(int code, bool is_dc) {
    if (code == 0) return (kBlockValues + 1) << 8 | 1;  // An invalid code overruns its block.
    const int length = (code >> 8) + (code & 15);
    if (is_dc || (code & 15) != 0) return ((code >> 4 & 15) + 1) << 8 | length;
    return ((code & 255) == kSixteenZeros ? 16 : kBlockValues) << 8 | kMayOverrun | length;
  }

  /// Returns where a block's DC table begins in the `StepTables`. Its AC table follows.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t dc_table_of(int block_in_mcu) const {
    return block_in_mcu < luma_blocks_per_mcu_ ? 0 : 2 * kStepTableEntries;
  }

  /// The outer loop takes one word at a time. The threads of a warp then load their words together, whereas
  /// loads within the inner loop would stall the whole warp at almost every code.
  template <bool kStores>
  TENSORPREP_HOST_DEVICE ScanState run(ScanState state, std::uint32_t end_bit, std::uint32_t end_block,
                                       BlockStart* starts) const {
    auto& [bit, coefficient, block_in_mcu] = state.position;
    std::uint32_t table = dc_table_of(block_in_mcu) + (coefficient == 0 ? 0 : kStepTableEntries);
    if (kStores && state.blocks >= end_block) return state;
    for (ScanWindow window(scan_, bit); bit < end_bit; window.slide_one_word()) {
      // A step is shorter than a word, so it never passes over one.
      std::uint32_t word_end = std::min((bit | 31) + 1, end_bit);
      do {
        const std::uint32_t bits = window.peek(bit);
        std::uint32_t step = steps_[table + table_index(bits)];
        if (step == 0)
          step = step_of(decode_symbol(tables_[table / kStepTableEntries], bits), coefficient == 0);
        bit += step & 31;
        coefficient += step >> 8;
        table |= kStepTableEntries;
        if (coefficient < kBlockValues) continue;
        if (kStores) state.is_valid &= coefficient == kBlockValues || (step & kMayOverrun) != 0;
        coefficient = 0;
        block_in_mcu = block_in_mcu + 1 == blocks_per_mcu_ ? 0 : block_in_mcu + 1;
        table = dc_table_of(block_in_mcu);
        ++state.blocks;
        if (kStores && state.blocks == end_block) word_end = end_bit = 0;
        if (kStores && state.blocks != end_block) starts[state.blocks].bit = bit;
      } while (bit < word_end);
    }
    return state;
  }

  const HuffmanTable* tables_;
  const std::uint16_t* steps_;
  const std::uint32_t* scan_;
  std::span<const ScanPiece> pieces_;
  int luma_blocks_per_mcu_;
  int blocks_per_mcu_;
};

}  // namespace tensorprep
