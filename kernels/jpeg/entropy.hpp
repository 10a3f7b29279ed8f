#pragma once

// Huffman decoding of single codes and of one block, from any bit of a scan. block_finder.hpp finds the bits
// at which blocks start.

#include "kernels/jpeg/block.hpp"

namespace tensorprep {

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

/// The AC symbol that stands for 16 zeros (ZRL). Any other symbol without a value ends the block (EOB).
constexpr int kSixteenZeros = 0xf0;

/// Two consecutive words of a scan, and the one after them, which is loaded early to hide its latency.
class ScanWindow {
 public:
  TENSORPREP_HOST_DEVICE ScanWindow(const std::uint32_t* scan, std::uint32_t bit)
      : first_(scan + bit / 32), high_(big_endian(load(0))), low_(big_endian(load(1))), next_(load(2)) {}

  /// Returns the 32 bits from `bit` on, which must lie in the first word.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t peek(std::uint32_t bit) const {
#ifdef __CUDA_ARCH__
    return __funnelshift_l(low_, high_, bit);
#else
    return static_cast<std::uint32_t>((std::uint64_t{high_} << 32 | low_) << bit % 32 >> 32);
#endif
  }

  TENSORPREP_HOST_DEVICE void slide_one_word() {
    ++first_;
    high_ = low_;
    low_ = big_endian(next_);
    next_ = load(2);
  }

 private:
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t load(int index) const {
#ifdef __CUDA_ARCH__
    return __ldg(first_ + index);
#else
    return first_[index];
#endif
  }

  TENSORPREP_HOST_DEVICE static std::uint32_t big_endian(std::uint32_t word) {
#ifdef __CUDA_ARCH__
    return __byte_perm(word, 0, 0x0123);
#else
    return __builtin_bswap32(word);
#endif
  }

  const std::uint32_t* first_;
  std::uint32_t high_;
  std::uint32_t low_;
  std::uint32_t next_;
};

/// A value for each component. A DC coefficient is coded as its difference from the component's previous one,
/// so the sum of the differences since the start of the restart interval is its value.
using DcSums = std::array<std::uint32_t, 3>;

/// What it takes to decode one block without those before it.
struct alignas(8) BlockStart {
  std::uint32_t bit;  ///< Of its DC code, and once `read_dc_differences` has run, of its first AC code.
  std::uint32_t dc;
};

/// Moves the starts of one MCU's blocks past their DC codes, and returns the sums of the differences. Each
/// block's `dc` becomes the sum within this MCU.
TENSORPREP_HOST_DEVICE inline DcSums read_dc_differences(const JpegFrame& frame, const HuffmanTables& tables,
                                                         const std::uint32_t* scan, BlockStart* next) {
  DcSums sums{};
  TENSORPREP_UNROLL
  for (int component = 0; component < 3; ++component) {
    for (int block = 0; block < frame.blocks_per_mcu(component); ++block, ++next) {
      const std::uint32_t bits = ScanWindow(scan, next->bit).peek(next->bit);
      const int code = decode_symbol(tables[component == 0 ? 0 : 2], bits);
      sums[component] += extend_value(bits << (code >> 8), code & 15);
      *next = {next->bit + (code >> 8) + (code & 15), sums[component]};
    }
  }
  return sums;
}

/// Completes the DC coefficients of one MCU with the sums of the restart interval's earlier MCUs.
TENSORPREP_HOST_DEVICE inline void add_dc_predictors(const JpegFrame& frame, const DcSums& predictors,
                                                     BlockStart* next) {
  TENSORPREP_UNROLL
  for (int component = 0; component < 3; ++component) {
    for (int block = 0; block < frame.blocks_per_mcu(component); ++block, ++next)
      next->dc += predictors[component];
  }
}

/// Decodes a block whose codes `BlockFinder` has found to be valid.
TENSORPREP_HOST_DEVICE inline void decode_block(const HuffmanTable& ac_table, const std::uint32_t* scan,
                                                BlockStart start, BlockCoefficients& block) {
  block = {};
  block.zigzag[0] = static_cast<std::int16_t>(start.dc);
  ScanWindow window(scan, start.bit);
  std::uint32_t bit = start.bit % 32;
  for (int coefficient = 0; coefficient < kBlockValues - 1;) {
    const std::uint32_t bits = window.peek(bit);
    const int code = decode_symbol(ac_table, bits);
    const int size = code & 15;
    coefficient += size != 0 || (code & 255) == kSixteenZeros ? (code >> 4 & 15) + 1 : kBlockValues;
    if (size != 0)
      block.zigzag[coefficient] = static_cast<std::int16_t>(extend_value(bits << (code >> 8), size));
    bit += (code >> 8) + size;
    if (bit >= 32) {
      bit -= 32;
      window.slide_one_word();
    }
  }
}

}  // namespace tensorprep
