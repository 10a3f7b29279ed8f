#include <algorithm>
#include <array>

#include "kernels/image/mirror.hpp"

namespace tensorprep {
namespace {

/// With the size of a pixel as a constant, the compiler reverses whole vectors.
template <std::size_t... kSizes>
void reverse_rows(const MirrorWork& work) {
  const auto reverse = [&]<std::size_t kBytes>(std::array<std::uint8_t, kBytes>* row) {
    if (work.pixel_bytes != kBytes) return;
    for (std::size_t y = 0; y < work.rows; ++y, row += work.width) std::reverse(row, row + work.width);
  };
  (reverse(reinterpret_cast<std::array<std::uint8_t, kSizes>*>(work.data)), ...);
}

}  // namespace

// A pixel is one or three elements of 1, 2 or 4 bytes.
void mirror_rows_cpu(const MirrorWork& work) { reverse_rows<1, 2, 4, 3, 6, 12>(work); }

}  // namespace tensorprep
