#pragma once

// Serial Huffman decoding for the CPU. Values, zero runs and the end of a block all take the same path
// through one table, so that the only branch that is hard to predict is the one that ends a block.

#include <cstring>
#include <utility>

#include "kernels/jpeg/entropy.hpp"

namespace tensorprep {

/// Reads the blocks of a scan in order. It accepts exactly the scans that `BlockFinder` accepts.
class ScanReader {
 public:
  explicit ScanReader(const JpegPlan& plan) : plan_(plan), piece_(plan.pieces.begin()) {
    for (std::size_t chroma = 0; chroma < ac_entries_.size(); ++chroma) {
      const auto& lookup = plan.tables.huffman[2 * chroma + 1].lookup;
      for (std::uint32_t bits = 0; bits < ac_entries_[chroma].size(); ++bits)
        ac_entries_[chroma][bits] = fast_entry(lookup[bits / 2], bits << (32 - kEntryIndexBits));
    }
  }

  /// Decodes the next block. Coefficient i in zigzag order goes to `out[offsets[i]]`, which must be zero
  /// beforehand. Returns false if the scan is damaged.
  [[gnu::always_inline]] bool read_block(int component, const std::uint16_t* offsets, std::int16_t* out) {
    if (blocks_ == end_block_) begin_restart_interval();
    const std::size_t chroma = component == 0 ? 0 : 1;
    const std::uint32_t* ac_entries = ac_entries_[chroma].data();
    BitBuffer buffer = buffer_;
    buffer.refill();
    const int code = decode_symbol(plan_.tables.huffman[2 * chroma], buffer.bits >> 32);
    if (code == 0) return false;
    dc_predictors_[component] += extend_value(buffer.bits << (code >> 8) >> 32, code & 15);
    out[offsets[0]] = static_cast<std::int16_t>(dc_predictors_[component]);
    buffer.skip((code >> 8) + (code & 15));

    std::size_t at = 0;
    std::int16_t value = 0;
    const auto read_ac = [&](bool refills) __attribute__((always_inline)) {
      std::uint32_t entry = ac_entries[buffer.bits >> (64 - kEntryIndexBits)];
      if (refills) buffer.refill();
      if (entry == 0) [[unlikely]] {
        buffer.refill();
        entry = slow_entry(plan_.tables.huffman[2 * chroma + 1], buffer.bits >> 32);
        value = static_cast<std::int16_t>(entry >> 16);
        buffer.skip(entry & 63);
        buffer.refill();
      } else {
        value = static_cast<std::int16_t>((buffer.bits >> (-entry & 63)) + (entry >> 16));
        buffer.skip(entry & 63);
      }
      at += entry >> 8 & 255;
      if (at >= kBlockValues - 1) return false;
      out[offsets[at]] = value;
      return true;
    };
    while (read_ac(true) && read_ac(false)) {
    }
    if (at == kBlockValues - 1) out[offsets[at]] = std::exchange(value, 0);
    buffer_ = buffer;
    // A value that was not stored lay past the end of the block. The last block of a restart interval may
    // leave only the padding to a whole byte.
    const std::int64_t bits_left = end_bit_ - (8 * (buffer.next - plan_.scan.data()) - buffer.count);
    return value == 0 && bits_left >= 0 && (++blocks_ != end_block_ || bits_left < 8);
  }

 private:
  static constexpr int kEntryIndexBits = kLookupBits + 1;  // A code and its value's sign bit.
  /// One refill must last for two fast entries and the index of a third.
  static constexpr std::uint32_t kMaxFastBits = (56 - kEntryIndexBits) / 2;

  struct BitBuffer {
    const std::uint8_t* next = nullptr;
    std::uint64_t bits = 0;
    std::uint32_t count = 0;

    /// Tops the buffer up to at least 56 bits.
    void refill() {
      std::uint64_t word = 0;
      std::memcpy(&word, next, sizeof word);
      bits |= __builtin_bswap64(word) >> count;
      next += (63 - count) / 8;
      count |= 56;
    }
    void skip(std::uint32_t length) {
      bits <<= length;
      count -= length;
    }
  };

  /// An entry describes one AC code and its value. Bits 0 to 7 hold their joint length, bits 8 to 15 how far
  /// the zigzag index advances (64 at the end of a block), and bits 16 to 31 hold `number`.
  static std::uint32_t pack_entry(std::uint32_t code, std::uint32_t number) {
    const std::uint32_t size = code & 15;
    const std::uint32_t zero_run = code >> 4 & 15;
    return ((code >> 8) + size) | (size != 0 || zero_run == 15 ? zero_run + 1 : kBlockValues) << 8 |
           number << 16;
  }

  /// Once its sign is known, a value differs by a constant from the bits of the code and value read as one
  /// integer. That constant is a fast entry's number, so one addition gives the value. Returns 0 if the code
  /// needs `slow_entry`.
  static std::uint32_t fast_entry(std::uint32_t code, std::uint32_t bits) {
    const std::uint32_t length = (code >> 8) + (code & 15);
    if (code == 0 || length > kMaxFastBits) return 0;
    return pack_entry(
        code, extend_value(bits << (code >> 8), static_cast<int>(code & 15)) - (bits >> (32 - length)));
  }

  /// A slow entry's number is the value itself. An invalid code gives a value past the end of the block,
  /// which `read_block` rejects.
  [[gnu::noinline]] static std::uint32_t slow_entry(const HuffmanTable& table, std::uint32_t bits) {
    const int code = decode_symbol(table, bits);
    return code == 0 ? pack_entry(0, 1) : pack_entry(code, extend_value(bits << (code >> 8), code & 15));
  }

  void begin_restart_interval() {
    buffer_ = {&plan_.scan[piece_->begin_bit / 8]};
    dc_predictors_ = {};
    end_block_ = piece_->end_block;
    for (; piece_ != plan_.pieces.end() && piece_->end_block == end_block_; ++piece_)
      end_bit_ = piece_->end_bit;
  }

  const JpegPlan& plan_;
  std::vector<ScanPiece>::const_iterator piece_;
  std::array<std::array<std::uint32_t, 1 << kEntryIndexBits>, 2> ac_entries_{};
  BitBuffer buffer_;
  std::array<std::uint32_t, 3> dc_predictors_{};
  std::uint32_t blocks_ = 0;
  std::uint32_t end_block_ = 0;
  std::int64_t end_bit_ = 0;
};

}  // namespace tensorprep
