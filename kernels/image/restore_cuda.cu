#include "kernels/image/restore.hpp"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr unsigned kThreadsPerRow = 32;
constexpr unsigned kRowsPerBlock = 8;

/// A warp takes a row.
__global__ __launch_bounds__(kThreadsPerRow* kRowsPerBlock) void restore_rows(const RestorePlan plan,
                                                                              bool stores_words) {
  const std::size_t row = std::size_t{blockIdx.x} * kRowsPerBlock + threadIdx.y;
  if (row >= plan.rows) return;
  const std::size_t start = plan.row_start(row);
  std::uint8_t* __restrict__ out = plan.pixels + row * plan.pitch;
  constexpr unsigned kAtOnce = 4;  // Loads in flight.
  const unsigned width = plan.size.width;
  for (unsigned first = threadIdx.x; first < width; first += kAtOnce * kThreadsPerRow) {
    std::array<std::uint32_t, kAtOnce> pixels;
#pragma unroll
    for (unsigned step = 0; step < kAtOnce; ++step)
      pixels[step] = plan.pixel(start, min(first + step * kThreadsPerRow, width - 1));
#pragma unroll
    for (unsigned step = 0; step < kAtOnce; ++step) {
      const std::size_t x = first + step * kThreadsPerRow;
      if (x >= width) break;
      if (stores_words) {
        reinterpret_cast<std::uint32_t*>(out)[x] = pixels[step];
      } else {
        for (int byte = 0; byte < plan.pixel_bytes; ++byte)
          out[x * plan.pixel_bytes + byte] = pixels[step] >> 8 * byte;
      }
    }
  }
}

}  // namespace

void restore_cuda(const RestorePlan& plan, Stream stream) {
  if (plan.rows == 0) return;
  const bool stores_words =
      plan.pixel_bytes == 4 && (reinterpret_cast<std::uintptr_t>(plan.pixels) | plan.pitch) % 4 == 0;
  restore_rows<<<ceil_div<std::size_t>(plan.rows, kRowsPerBlock), dim3(kThreadsPerRow, kRowsPerBlock), 0,
                 stream>>>(plan, stores_words);
  check_launch("restoring pictures");
}

}  // namespace tensorprep
