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

/// The same with a running XOR along each row, which must have an even number of flips.
void fill_right(std::uint64_t* flips, std::uint64_t* pixels, std::size_t stride, std::size_t words, int rows);

/// Sets bits [begin, end) of a row. There is at least one.
inline void set_bits(std::uint64_t* row, unsigned begin, unsigned end) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  const unsigned last = end - 1;
  std::uint64_t bits = kAll << begin % 64;
  for (unsigned word = begin / 64; word < last / 64; ++word, bits = kAll) row[word] |= bits;
  row[last / 64] |= bits & kAll >> (63 - last % 64);
}

/// Writes 0.0 or 1.0 for each of `width` bits of `rows` rows.
void bits_to_floats(const std::uint64_t* pixels, std::size_t stride, int width, int rows, float* out);

/// Visits the runs of ones that end in a row's word. `begin` carries an open run's start to the next word, or
/// is -1.
template <class Visit>
void visit_runs(std::uint64_t bits, int word, int& begin, const Visit& visit) {
  for (std::uint64_t changes = bits ^ (bits << 1 | (begin < 0 ? 0 : 1)); changes != 0;
       changes &= changes - 1) {
    const int x = word * 64 + std::countr_zero(changes);
    if (begin >= 0) visit(begin, x);
    begin = begin < 0 ? x : -1;
  }
}

}  // namespace tensorprep
