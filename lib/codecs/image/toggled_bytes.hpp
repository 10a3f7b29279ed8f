#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tensorprep {

/// Bytes that are each 0 or 255, held as the positions where they change. Questions about them are quick as
/// long as their positions do not go back.
class ToggledBytes {
 public:
  /// The bytes begin as 0. `toggles` is strictly ascending, and has an end for each start.
  ToggledBytes(std::vector<std::size_t> toggles, std::size_t size)
      : toggles_(std::move(toggles)), size_(size) {
    toggles_.push_back(size + 1);  // Every search stops here.
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  std::uint8_t operator[](std::size_t at) { return advance(here_, at) % 2 == 0 ? 0 : kSet; }

  /// How many bytes from `at` on, up to `max_length`, equal those `distance` before them.
  std::size_t match_length(std::size_t at, std::size_t distance, std::size_t max_length) {
    std::size_t here = advance(here_, at);
    std::size_t before = advance(distance == 1 ? one_back_ : further_back_, at - distance);
    if (here % 2 != before % 2) return 0;
    for (;; ++here, ++before) {
      const std::size_t until_here = toggles_[here] - at;
      const std::size_t until_before = toggles_[before] + distance - at;
      if (until_here != until_before || until_here >= max_length)
        return std::min({until_here, until_before, max_length});
    }
  }

  /// The checksum of RFC 1950. Its second sum counts each byte once for every position from its own on.
  [[nodiscard]] std::uint32_t adler32() const {
    constexpr std::uint64_t kModulus = 65521;
    std::uint64_t set_bytes = 0;
    std::uint64_t counted = 0;
    for (std::size_t run = 0; run + 1 < toggles_.size(); run += 2) {
      const std::uint64_t length = toggles_[run + 1] - toggles_[run];
      set_bytes += length;
      counted += (length * ((size_ - toggles_[run + 1]) % kModulus) + length * (length + 1) / 2) % kModulus;
    }
    return (size_ + kSet * counted) % kModulus << 16 | (1 + kSet * set_bytes) % kModulus;
  }

 private:
  static constexpr std::uint8_t kSet = 255;

  /// Moves a cursor on to the first toggle after `at`, and returns it.
  std::size_t advance(std::size_t& cursor, std::size_t at) const {
    while (toggles_[cursor] <= at) ++cursor;
    return cursor;
  }

  std::vector<std::size_t> toggles_;
  std::size_t size_;
  std::size_t here_ = 0;
  std::size_t one_back_ = 0;
  std::size_t further_back_ = 0;
};

}  // namespace tensorprep
