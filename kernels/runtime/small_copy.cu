#include "kernels/runtime/cuda_check.hpp"
#include "kernels/runtime/small_copy.hpp"

namespace tensorprep {
namespace {

constexpr int kThreads = 128;

__global__ void copy_vectors(char* __restrict__ to, const char* __restrict__ from, unsigned bytes) {
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  const unsigned vectors = bytes / sizeof(uint4);
  if (thread < vectors) {
    reinterpret_cast<uint4*>(to)[thread] = reinterpret_cast<const uint4*>(from)[thread];
  } else if (const unsigned at = vectors * sizeof(uint4) + thread - vectors; at < bytes) {
    to[at] = from[at];
  }
}

}  // namespace

void copy_small_to_device(void* device, const void* pinned, std::size_t bytes, Stream stream) {
  const unsigned threads = bytes / sizeof(uint4) + bytes % sizeof(uint4);
  copy_vectors<<<threads / kThreads + 1, kThreads, 0, stream>>>(static_cast<char*>(device),
                                                                static_cast<const char*>(pinned), bytes);
  check_launch("copying to the device");
}

}  // namespace tensorprep
