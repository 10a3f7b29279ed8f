#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

namespace tensorprep {

/// One final deflate block (RFC 1951), with Huffman codes fitted to what was added.
class DeflateBlock {
 public:
  static constexpr std::size_t kShortest = 3;
  static constexpr std::size_t kLongest = 258;
  static constexpr std::size_t kFarthest = 32768;

  /// A symbol and the plain bits that follow it.
  struct Coded {
    std::uint16_t symbol = 0;
    std::uint16_t extra = 0;
    std::uint8_t extra_bits = 0;
  };
  using Distance = Coded;

  static Distance distance(std::size_t bytes) { return bucket(bytes - 1, 1); }

  void add_literal(std::uint8_t byte) {
    literals_.push_back(byte);
    ++value_counts_[byte];
  }

  [[gnu::always_inline]] void add_match(std::size_t length, Distance distance) {
    if (length == kLongest) return add_longest_matches(1, distance);
    Coded coded = bucket(length - kShortest, 2);
    coded.symbol += kFirstLength;
    add(coded, distance, 1);
  }

  void add_longest_matches(std::size_t count, Distance distance) {
    if (count != 0) add({kLongestLength}, distance, count);
  }

  std::string encode();

 private:
  static constexpr std::uint16_t kEndOfBlock = 256;
  static constexpr std::uint16_t kFirstLength = 257;
  static constexpr std::uint16_t kLongestLength = 285;

  /// A match, or the end of the block. Literals are kept apart, since a photograph is almost all literals.
  struct Token {
    Coded value;
    Distance distance;
    std::uint32_t repeats;
    std::size_t literals_before;
  };

  /// Deflate gives each power of two 2^`precision` symbols.
  static Coded bucket(std::size_t value, int precision) {
    const int extra_bits = std::max(0, static_cast<int>(std::bit_width(value)) - precision - 1);
    return {static_cast<std::uint16_t>((extra_bits << precision) + (value >> extra_bits)),
            static_cast<std::uint16_t>(value & ((1U << extra_bits) - 1)),
            static_cast<std::uint8_t>(extra_bits)};
  }

  void add(Coded value, Distance distance, std::size_t repeats) {
    tokens_.push_back({value, distance, static_cast<std::uint32_t>(repeats), literals_.size()});
    value_counts_[value.symbol] += repeats;
    if (value.symbol >= kFirstLength) distance_counts_[distance.symbol] += repeats;
  }

  std::vector<Token> tokens_;
  std::vector<std::uint8_t> literals_;
  std::array<std::uint64_t, 286> value_counts_{};
  std::array<std::uint64_t, 30> distance_counts_{};
};

}  // namespace tensorprep
