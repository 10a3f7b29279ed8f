#pragma once

// SIMD steps over rows of one bit a pixel, the lowest bit first.

#include <cstddef>
#include <cstdint>

namespace tensorprep {

/// Turns crossings into pixels with a running XOR down each column of `flips`, ORs the pixels into
/// `pixels`, and leaves `flips` zero. `running` is `words` zeros of working space.
void fill_down(std::uint64_t* flips, std::uint64_t* pixels, std::uint64_t* running, std::size_t stride,
               std::size_t words, int rows);

/// Writes 0.0 or 1.0 for each of `width` bits of `rows` rows.
void bits_to_floats(const std::uint64_t* pixels, std::size_t stride, int width, int rows, float* out);

}  // namespace tensorprep
