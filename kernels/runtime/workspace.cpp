#include "kernels/runtime/workspace.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <limits>
#include <map>

#include "kernels/runtime/cuda_check.hpp"
#include "kernels/runtime/small_copy.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kSmallestStage = std::size_t{64} << 10;
constexpr std::size_t kLargestStage = std::size_t{16} << 20;
constexpr std::size_t kStagingLimit = std::size_t{256} << 20;

/// Pinned memory, with the event that says when its last copy has left.
struct Stage {
  std::unique_ptr<void, decltype(&cudaFreeHost)> memory{nullptr, cudaFreeHost};
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> copied{nullptr, cudaEventDestroy};
};

Stage make_stage(std::size_t bytes) {
  Stage stage;
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, bytes), "pinning host memory");
  stage.memory.reset(memory);
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  stage.copied.reset(event);
  return stage;
}

}  // namespace

struct Scratch::Pools {
  std::unique_ptr<CUmemPoolHandle_st, decltype(&cudaMemPoolDestroy)> device{nullptr, cudaMemPoolDestroy};
  std::map<std::size_t, std::deque<Stage>> stages;  // By size, least recently used first.
  std::size_t pinned_bytes = 0;

  Stage& free_stage(std::size_t bytes) {
    const std::size_t size = std::bit_ceil(std::max(bytes, kSmallestStage));
    std::deque<Stage>& queue = stages[size];
    const bool reuse = !queue.empty() && (pinned_bytes >= kStagingLimit ||
                                          cudaEventQuery(queue.front().copied.get()) != cudaErrorNotReady);
    if (reuse) {
      check_cuda(cudaEventSynchronize(queue.front().copied.get()), "waiting for an upload");
      queue.push_back(std::move(queue.front()));
      queue.pop_front();
    } else {
      queue.push_back(make_stage(size));
      pinned_bytes += size;
    }
    return queue.back();
  }
};

Scratch::Scratch() : pools_(std::make_unique<Pools>()) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  check_cuda(cudaGetDevice(&properties.location.id), "finding the current device");
  cudaMemPool_t pool = nullptr;
  check_cuda(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  pools_->device.reset(pool);
  std::uint64_t keep_everything = std::numeric_limits<std::uint64_t>::max();
  check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything),
             "setting up a memory pool");
}

Scratch::~Scratch() = default;
Scratch::Scratch(Scratch&& other) noexcept = default;
Scratch& Scratch::operator=(Scratch&& other) noexcept = default;

Workspace::~Workspace() {
  for (void* allocation : allocations_) cudaFreeAsync(allocation, stream_);
}

void* Workspace::allocate_bytes(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  check_cuda(cudaMallocFromPoolAsync(&memory, bytes, scratch_.pools_->device.get(), stream_),
             "allocating memory");
  allocations_.push_back(memory);
  return memory;
}

void Workspace::zero(void* device, std::size_t bytes) {
  if (bytes != 0) check_cuda(cudaMemsetAsync(device, 0, bytes, stream_), "clearing memory");
}

void Workspace::copy_to_device(void* device, const void* host, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += kLargestStage) {
    const std::size_t part = std::min(bytes - done, kLargestStage);
    const Stage& stage = scratch_.pools_->free_stage(part);
    std::memcpy(stage.memory.get(), static_cast<const std::byte*>(host) + done, part);
    void* to = static_cast<std::byte*>(device) + done;
    if (part <= kSmallestStage && reinterpret_cast<std::uintptr_t>(to) % kSmallCopyAlignment == 0) {
      copy_small_to_device(to, stage.memory.get(), part, stream_);
    } else {
      check_cuda(cudaMemcpyAsync(to, stage.memory.get(), part, cudaMemcpyHostToDevice, stream_),
                 "copying to the device");
    }
    check_cuda(cudaEventRecord(stage.copied.get(), stream_), "recording an event");
  }
}

}  // namespace tensorprep
