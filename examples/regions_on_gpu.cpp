// The batch of regions.cpp, decoded and resized on the GPU into the caller's own device memory.

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstring>

#include "regions.hpp"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// A framework would take the memory from its own pool here.
std::shared_ptr<void> allocate(const tensorprep::Tensor& tensor) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, tensor.bytes));
  return {memory, cudaFree};
}

}  // namespace

int main() try {
  using namespace tensorprep;
  const auto recipe = make_recipe("normalize", {{"preset", "clip"}, {"dtype", "f16"}});
  const std::optional<Batch> on_gpu =
      Engine(two_jpegs(), recipe, {.device = {Memory::device, 0}, .allocator = allocate}).next();
  const std::optional<Batch> on_cpu = Engine(two_jpegs(), recipe).next();
  if (!on_gpu || !on_cpu) return 1;

  const Tensor& ours = on_gpu->tensors.at(0);
  const Tensor& reference = on_cpu->tensors.at(0);
  std::vector<std::byte> copy(ours.bytes);
  check(cudaMemcpy(copy.data(), ours.data.get(), ours.bytes, cudaMemcpyDeviceToHost));
  const bool same =
      ours.bytes == reference.bytes && std::memcmp(copy.data(), reference.data.get(), ours.bytes) == 0;
  std::printf("%d rows %s the CPU's; cut short: %s\n", static_cast<int>(ours.shape[0]),
              same ? "equal" : "differ from", on_gpu->samples[0].error.c_str());
  return same ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
