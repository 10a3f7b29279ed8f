#include <algorithm>

#include "kernels/common/strided.hpp"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr unsigned kThreads = 128;
constexpr std::int64_t kMaxGridRows = 65535;

/// A thread copies all channels of one pixel. Neighbouring threads then read neighbouring bytes of a planar
/// picture.
__global__ void pack_array(const StridedArray array, std::uint8_t* __restrict__ out) {
  const std::int64_t column = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (column >= array.lengths[1]) return;
  for (std::int64_t row = blockIdx.y; row < array.lengths[0]; row += gridDim.y) {
    std::uint8_t* next =
        out + row * array.packed_row_bytes() + column * array.lengths[2] * array.element_bytes;
    for (std::int64_t channel = 0; channel < array.lengths[2]; ++channel) {
      for (int byte = 0; byte < array.element_bytes; ++byte) *next++ = array.at(row, column, channel)[byte];
    }
  }
}

}  // namespace

void pack_array_cuda(const StridedArray& array, std::uint8_t* out, Stream stream) {
  if (array.lengths[0] * array.packed_row_bytes() == 0) return;
  const dim3 grid(ceil_div<std::int64_t>(array.lengths[1], kThreads),
                  std::min(array.lengths[0], kMaxGridRows));
  pack_array<<<grid, kThreads, 0, stream>>>(array, out);
  check_launch("packing an array");
}

}  // namespace tensorprep
