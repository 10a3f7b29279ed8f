#include <cstring>

#include "kernels/common/strided.hpp"

namespace tensorprep {
namespace {

/// The long axis is the inner loop, since a picture's last axis has only a few channels.
template <std::size_t kBytes>
void pack_row(const StridedArray array, std::int64_t row, std::uint8_t* out) {
  for (std::int64_t channel = 0; channel < array.lengths[2]; ++channel) {
    for (std::int64_t column = 0; column < array.lengths[1]; ++column)
      std::memcpy(out + (column * array.lengths[2] + channel) * kBytes, array.at(row, column, channel),
                  kBytes);
  }
}

template <std::size_t... kSizes>
void pack_rows(const StridedArray& array, std::uint8_t* out) {
  const std::int64_t row_bytes = array.packed_row_bytes();
  const bool rows_are_packed =
      array.strides[2] == array.element_bytes && array.strides[1] == array.lengths[2] * array.element_bytes;
  for (std::int64_t row = 0; row < array.lengths[0] && row_bytes != 0; ++row, out += row_bytes) {
    if (rows_are_packed) {
      std::memcpy(out, array.at(row, 0, 0), row_bytes);
    } else {
      ((array.element_bytes == kSizes ? pack_row<kSizes>(array, row, out) : void()), ...);
    }
  }
}

}  // namespace

void pack_array_cpu(const StridedArray& array, std::uint8_t* out) { pack_rows<1, 2, 4, 8>(array, out); }

}  // namespace tensorprep
