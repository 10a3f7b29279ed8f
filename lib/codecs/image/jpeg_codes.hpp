#pragma once

// Reads the Huffman codes of a progressive scan, and the raw bits between them.

#include <algorithm>

#include "kernels/jpeg/plan.hpp"
#include "lib/codecs/image/jpeg_scans.hpp"

namespace tensorprep {

/// Reads bits from the most significant down. It checks no bounds.
class ScanBits {
 public:
  /// A load gives at least 57 bits, and a skip must leave enough of them for a table's index.
  static constexpr unsigned kMaxSkip = 57 - kLookupBits;

  ScanBits() = default;
  ScanBits(const std::uint8_t* data, std::size_t byte) : data_(data), position_(8 * byte) {
    skip(0);
    ahead_ = window_;
  }

  [[nodiscard]] std::size_t position() const { return position_; }

  /// The next 57 bits or more, at the top of the word.
  [[nodiscard]] std::uint64_t window() const { return window_; }

  /// The next kLookupBits bits. They come from the previous window, so that a lookup need not wait for a
  /// load.
  [[nodiscard]] std::size_t lookup_index() const { return ahead_ >> (64 - kLookupBits); }

  /// Returns the `count` bits, possibly none, that follow the next `offset`.
  [[nodiscard]] std::uint64_t peek(unsigned offset, unsigned count) const {
    return window_ << offset >> 1 >> (63 - count);
  }

  void skip(unsigned count) {
    ahead_ = window_ << count;
    position_ += count;
    window_ = __builtin_bswap64(load<std::uint64_t>(data_ + position_ / 8)) << position_ % 8;
  }

  /// Skips `offset` bits, and shifts the `count` after them into the low end of `word`. Each may be up to 32
  /// and 64.
  void shift_into(std::uint64_t& word, unsigned offset, unsigned count) {
    while (offset + count > kMaxSkip) [[unlikely]] {
        word = word << 8 | peek(offset, 8);
        skip(offset + 8);
        offset = 0;
        count -= 8;
      }
    word = word << count | peek(offset, count);
    skip(offset + count);
  }

 private:
  const std::uint8_t* data_ = nullptr;
  std::size_t position_ = 0;
  std::uint64_t window_ = 0;
  std::uint64_t ahead_ = 0;
};

/// What a Huffman code means in its scan.
struct alignas(8) ScanCode {
  /// These advances lead past the end of any band, so that one comparison finds every way out of a block.
  static constexpr std::uint8_t kEndOfBand = 64;
  static constexpr std::uint8_t kInvalid = 65;

  std::uint8_t length = 0;          ///< Of the code and the raw bits that belong to it.
  std::uint8_t advance = kInvalid;  ///< One more than the run of zeros.
  std::uint8_t has_value = 0;
  std::uint16_t raw_mask = 0;  ///< Has a one for each raw bit.

  [[nodiscard]] int raw_bits(const ScanBits& bits) const {
    return static_cast<int>(bits.window() >> (-length & 63)) & raw_mask;
  }

  /// Raw bits that begin with a zero stand for a negative value.
  [[nodiscard]] int value(const ScanBits& bits) const {
    const int raw = raw_bits(bits);
    return raw - (raw_mask & (2 * raw - raw_mask) >> 31);
  }

  /// The number of blocks that an end-of-band code ends, with the present one.
  [[nodiscard]] int end_of_band_run(const ScanBits& bits) const { return raw_mask + 1 + raw_bits(bits); }
};

class ScanCodeTable {
 public:
  /// Assigns the canonical codes. Returns false for a table that libjpeg would refuse.
  bool build(const JHUFF_TBL& source, const ProgressiveScan& scan) {
    unsigned pattern = 0;  // The next code, padded to kMaxCodeBits.
    const std::uint8_t* symbol = source.huffval;
    for (unsigned length = 1; length <= kMaxCodeBits; ++length) {
      for (int count = source.bits[length]; count > 0; --count, ++symbol) {
        const unsigned end = pattern + (1U << (kMaxCodeBits - length));
        if (end >= 1U << kMaxCodeBits || (scan.first == 0 && *symbol > 15)) return false;
        const ScanCode code = meaning(*symbol, length, scan);
        if (length <= kLookupBits) {
          std::fill(short_codes_.data() + (pattern >> kSpareBits), short_codes_.data() + (end >> kSpareBits),
                    code);
        } else {
          long_codes_.push_back({end, code});
        }
        pattern = end;
      }
    }
    long_codes_.push_back({1U << kMaxCodeBits, {.length = 1}});
    return true;
  }

  /// Returns the code that `bits` begin with.
  [[nodiscard]] const ScanCode& find(const ScanBits& bits) const {
    const ScanCode& code = short_codes_[bits.lookup_index()];
    if (code.length != 0) [[likely]]
      return code;
    const LongCode* candidate = long_codes_.data();
    while (bits.window() >> (64 - kMaxCodeBits) >= candidate->end_pattern) ++candidate;
    return candidate->code;
  }

 private:
  static constexpr int kSpareBits = kMaxCodeBits - kLookupBits;

  struct LongCode {
    unsigned end_pattern;
    ScanCode code;
  };

  static ScanCode meaning(unsigned symbol, unsigned length, const ProgressiveScan& scan) {
    const unsigned run = symbol >> 4;
    const unsigned size = symbol & 15;
    const bool ends_band = scan.first != 0 && size == 0 && run != 15;
    const unsigned raw_bits = ends_band ? run : size;
    ScanCode code{.length = static_cast<std::uint8_t>(length + raw_bits),
                  .has_value = static_cast<std::uint8_t>(size != 0),
                  .raw_mask = static_cast<std::uint16_t>((1U << raw_bits) - 1)};
    // A refinement brings values of one bit, and no value may overflow its 16 bits.
    if (size <= (scan.is_refinement ? 1U : 15U - scan.low_bit))
      code.advance = ends_band ? ScanCode::kEndOfBand : run + 1;
    return code;
  }

  std::array<ScanCode, 1 << kLookupBits> short_codes_;  // The length is 0 where no code that short matches.
  std::vector<LongCode> long_codes_;                    // In ascending order, and then an invalid one.
};

}  // namespace tensorprep
