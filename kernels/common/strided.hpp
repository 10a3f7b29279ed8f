#pragma once

// Packing an array whose axes have any strides, such as a transposed view of a PyTorch tensor.

#include <array>
#include <cstdint>

#include "kernels/common/host_device.hpp"
#include "tensorprep/stream.hpp"

namespace tensorprep {

/// An array of up to three axes. One with fewer has leading axes of length 1.
struct StridedArray {
  const std::uint8_t* data = nullptr;  ///< The first element, which need not have the lowest address.
  std::array<std::int64_t, 3> lengths{1, 1, 1};
  std::array<std::int64_t, 3> strides{};  ///< In bytes. They may be 0 or negative.
  int element_bytes = 1;

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::int64_t packed_row_bytes() const {
    return lengths[1] * lengths[2] * element_bytes;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::uint8_t* at(std::int64_t row, std::int64_t column,
                                                              std::int64_t channel) const {
    return data + row * strides[0] + column * strides[1] + channel * strides[2];
  }
};

/// Copies the elements to `out`, with the last axis fastest.
void pack_array_cpu(const StridedArray& array, std::uint8_t* out);

/// The same for device memory. It enqueues the copy and returns without waiting.
void pack_array_cuda(const StridedArray& array, std::uint8_t* out, Stream stream);

}  // namespace tensorprep
