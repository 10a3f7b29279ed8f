#pragma once

// Huffman decoding for one core: block after block, with no branch but a block's end.

#include <cstring>
#include <utility>

#include "kernels/jpeg/entropy.hpp"

namespace tensorprep {

/// It accepts exactly the scans that `ScanWalker` does.
class ScanReader {
 public:
  explicit ScanReader(const JpegPlan& plan) : plan_(plan), piece_(plan.pieces.begin()) {
    for (std::size_t chroma = 0; chroma < steps_.size(); ++chroma) {
      const auto& quick = plan.tables.huffman[2 * chroma + 1].quick;
      for (std::uint32_t bits = 0; bits < steps_[chroma].size(); ++bits)
        steps_[chroma][bits] = quick_step(quick[bits / 2], bits << (32 - kStepBits));
    }
  }

  /// Stores the next block's coefficients into zeros; `places` says where each of the zigzag goes.
  [[gnu::always_inline]] bool read_block(int component, const std::uint16_t* places, std::int16_t* out) {
    if (blocks_ == end_block_) begin_interval();
    const std::size_t chroma = component == 0 ? 0 : 1;
    const std::uint32_t* steps = steps_[chroma].data();
    Window window = window_;
    window.refill();
    const int code = code_at(plan_.tables.huffman[2 * chroma], window.bits >> 32);
    if (code == 0) return false;
    dc_[component] += number_at(window.bits << (code >> 8) >> 32, code & 15);
    out[places[0]] = static_cast<std::int16_t>(dc_[component]);
    window.skip((code >> 8) + (code & 15));

    std::size_t at = 0;
    std::int16_t value = 0;
    const auto read_value = [&](bool refills) __attribute__((always_inline)) {
      std::uint32_t step = steps[window.bits >> (64 - kStepBits)];
      if (refills) window.refill();
      if (step == 0) [[unlikely]] {
        window.refill();
        step = slow_step(plan_.tables.huffman[2 * chroma + 1], window.bits >> 32);
        value = static_cast<std::int16_t>(step >> 16);
        window.skip(step & 63);
        window.refill();
      } else {
        value = static_cast<std::int16_t>((window.bits >> (-step & 63)) + (step >> 16));
        window.skip(step & 63);
      }
      at += step >> 8 & 255;
      if (at >= kBlockValues - 1) return false;
      out[places[at]] = value;
      return true;
    };
    while (read_value(true) && read_value(false)) {
    }
    if (at == kBlockValues - 1) out[places[at]] = std::exchange(value, 0);
    window_ = window;
    const std::int64_t left = end_bit_ - (8 * (window.next - plan_.scan.data()) - window.count);
    return value == 0 && left >= 0 && (++blocks_ != end_block_ || left < 8);
  }

 private:
  static constexpr int kStepBits = kQuickCodeBits + 1;                      // With the sign.
  static constexpr std::uint32_t kLongestQuickStep = (56 - kStepBits) / 2;  // Two to a refill.

  struct Window {
    const std::uint8_t* next = nullptr;
    std::uint64_t bits = 0;
    std::uint32_t count = 0;

    /// To at least 56 bits.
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

  /// A step is the bits to skip | how far on its value lies << 8 | 16 bits of a number.
  static std::uint32_t step_of(std::uint32_t code, std::uint32_t number) {
    const std::uint32_t size = code & 15;
    const std::uint32_t zeros = code >> 4 & 15;
    return ((code >> 8) + size) | (size != 0 || zeros == 15 ? zeros + 1 : kBlockValues) << 8 | number << 16;
  }

  /// Once a value's sign is known, it differs by a constant from the bits skipped: that is the number.
  static std::uint32_t quick_step(std::uint32_t code, std::uint32_t bits) {
    const std::uint32_t length = (code >> 8) + (code & 15);
    if (code == 0 || length > kLongestQuickStep) return 0;
    return step_of(code,
                   number_at(bits << (code >> 8), static_cast<int>(code & 15)) - (bits >> (32 - length)));
  }

  /// The number is the value. What is no code gives a value past the block's end.
  [[gnu::noinline]] static std::uint32_t slow_step(const HuffmanTable& table, std::uint32_t bits) {
    const int code = code_at(table, bits);
    return code == 0 ? step_of(0, 1) : step_of(code, number_at(bits << (code >> 8), code & 15));
  }

  void begin_interval() {
    window_ = {&plan_.scan[piece_->begin / 8]};
    dc_ = {};
    end_block_ = piece_->end_block;
    for (; piece_ != plan_.pieces.end() && piece_->end_block == end_block_; ++piece_) end_bit_ = piece_->end;
  }

  const JpegPlan& plan_;
  std::vector<ScanPiece>::const_iterator piece_;
  std::array<std::array<std::uint32_t, 1 << kStepBits>, 2> steps_{};
  Window window_;
  std::array<std::uint32_t, 3> dc_{};
  std::uint32_t blocks_ = 0;
  std::uint32_t end_block_ = 0;
  std::int64_t end_bit_ = 0;
};

}  // namespace tensorprep
