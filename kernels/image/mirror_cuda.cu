#include <algorithm>

#include "kernels/image/mirror.hpp"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr unsigned kThreads = 128;
constexpr std::size_t kBlocksPerTensor = 256;

/// The grid's first dimension picks the tensor. A block takes whole rows, and a thread one byte at a time.
__global__ void mirror_rows(const MirrorWork* __restrict__ batch) {
  const MirrorWork work = batch[blockIdx.x];
  for (std::size_t row = blockIdx.y; row < work.rows; row += gridDim.y) {
    for (std::size_t at = threadIdx.x; at < work.half_row_bytes(); at += kThreads)
      work.swap_byte(row, at / work.pixel_bytes, at % work.pixel_bytes);
  }
}

}  // namespace

void mirror_rows_cuda(std::span<const MirrorWork> batch, Workspace& workspace) {
  if (batch.empty()) return;
  mirror_rows<<<dim3(batch.size(), kBlocksPerTensor), kThreads, 0, workspace.stream()>>>(
      workspace.upload(batch).data());
  check_launch("flipping images");
}

}  // namespace tensorprep
