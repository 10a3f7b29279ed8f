#pragma once

// Steps over rows of one bit a pixel, the lowest bit first.

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tensorprep {

/// Turns crossings into pixels with a running XOR down each column of `flips`, ORs the pixels into
/// `pixels`, and leaves `flips` zero. `running` is `words` zeros of working space.
void fill_down(std::uint64_t* flips, std::uint64_t* pixels, std::uint64_t* running, std::size_t stride,
               std::size_t words, int rows);

/// Writes 0.0 or 1.0 for each of `width` bits of `rows` rows.
void bits_to_floats(const std::uint64_t* pixels, std::size_t stride, int width, int rows, float* out);

/// Calls `visit(word, bits)` for each word that holds some of columns [begin, end), which are not none.
template <class Visit>
void visit_words(unsigned begin, unsigned end, const Visit& visit) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  const unsigned last = end - 1;
  std::uint64_t bits = kAll << begin % 64;
  for (unsigned word = begin / 64; word < last / 64; ++word, bits = kAll) visit(word, bits);
  visit(last / 64, bits & kAll >> (63 - last % 64));
}

/// Finds the runs of ones in consecutive words of a row.
class RunFinder {
 public:
  /// Calls `visit(begin, end)` for each run that ends in this word.
  template <class Visit>
  void add(std::uint64_t bits, int word, const Visit& visit) {
    for (std::uint64_t changes = bits ^ (bits << 1 | open_); changes != 0; changes &= changes - 1) {
      const int x = word * 64 + std::countr_zero(changes);
      if (open_ != 0) visit(begin_, x);
      begin_ = x;
      open_ ^= 1;
    }
  }

  /// Ends a run that reaches the end of the last word, which is column `end`.
  template <class Visit>
  void finish(int end, const Visit& visit) const {
    if (open_ != 0) visit(begin_, end);
  }

 private:
  std::uint64_t open_ = 0;  // 1 within a run.
  int begin_ = 0;
};

}  // namespace tensorprep
