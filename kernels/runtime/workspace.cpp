#include "kernels/runtime/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <utility>

#include "kernels/common/host_device.hpp"
#include "kernels/runtime/cuda_check.hpp"
#include "kernels/runtime/pinned.hpp"
#include "kernels/runtime/small_copy.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kSmallestStage = std::size_t{64} << 10;
constexpr std::size_t kLargestStage = std::size_t{2} << 20;
constexpr std::size_t kStagingLimit = std::size_t{256} << 20;  // For each size of stage.

/// After this many calls, the pool is cut back to twice what the largest of them took, or to the floor.
constexpr int kCallsBetweenTrims = 64;
constexpr std::size_t kTrimFloor = std::size_t{64} << 20;

int current_device() {
  int index = 0;
  check_cuda(cudaGetDevice(&index), "finding the current device");
  return index;
}

/// A graph would replay copies from pinned stages that later calls have filled with something else.
void refuse_capture(Stream stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(stream, &capture), "asking whether the stream is being captured");
  if (capture == cudaStreamCaptureStatusNone) return;
  throw SettingError(
      "this call allocates and uploads as it goes, so it cannot be captured into a CUDA graph; "
      "for frames of a fixed size, capture PreparedImages::enqueue");
}

}  // namespace

struct Scratch::Pools {
  std::unique_ptr<CUmemPoolHandle_st, decltype(&cudaMemPoolDestroy)> device{nullptr, cudaMemPoolDestroy};
  std::map<std::size_t, std::deque<PinnedBuffer>> stages;  // By size, least recently used first.

  int device_index = current_device();
  int recent_calls = 0;
  std::size_t recent_peak = 0;

  void note_call(std::size_t bytes) {
    recent_peak = std::max(recent_peak, bytes);
    if (++recent_calls < kCallsBetweenTrims) return;
    cudaMemPoolTrimTo(device.get(), std::max(2 * recent_peak, kTrimFloor));
    recent_calls = 0;
    recent_peak = 0;
  }

  /// Pinning is slow, so there are only two sizes.
  PinnedBuffer& free_stage(std::size_t bytes) {
    const std::size_t size = bytes <= kSmallestStage ? kSmallestStage : kLargestStage;
    std::deque<PinnedBuffer>& queue = stages[size];
    if (!queue.empty() && (queue.size() * size >= kStagingLimit || !queue.front().is_busy())) {
      queue.front().wait();
      queue.push_back(std::move(queue.front()));
      queue.pop_front();
    } else {
      queue.emplace_back(size);
    }
    return queue.back();
  }
};

Scratch::Scratch() : pools_(std::make_unique<Pools>()) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = pools_->device_index;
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
  if (!allocations_.empty()) scratch_.pools_->note_call(allocated_bytes_);
}

void Workspace::check_first_use() {
  if (was_checked_) return;
  refuse_capture(stream_);
  const int own = scratch_.pools_->device_index;
  if (const int current = current_device(); current != own)
    throw SettingError(
        fmt::format("the Scratch was made for cuda:{}, and the current device is cuda:{}", own, current));
  was_checked_ = true;
}

void* Workspace::allocate_bytes(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  check_first_use();
  void* memory = nullptr;
  check_cuda(cudaMallocFromPoolAsync(&memory, bytes, scratch_.pools_->device.get(), stream_),
             "allocating memory");
  allocations_.push_back(memory);
  allocated_bytes_ += bytes;
  return memory;
}

void Workspace::zero(void* device, std::size_t bytes) {
  if (bytes != 0) check_cuda(cudaMemsetAsync(device, 0, bytes, stream_), "clearing memory");
}

std::vector<std::byte*> Workspace::allocate_each(std::span<const std::size_t> sizes) {
  std::size_t total = 0;
  for (const std::size_t bytes : sizes) total += round_up(bytes, kAlignment);
  auto* next = allocate<std::byte>(total);
  std::vector<std::byte*> starts;
  starts.reserve(sizes.size());
  for (const std::size_t bytes : sizes)
    starts.push_back(std::exchange(next, next + round_up(bytes, kAlignment)));
  return starts;
}

std::vector<std::byte*> Workspace::upload_each(std::span<const std::span<const std::byte>> parts) {
  std::vector<std::size_t> sizes(parts.size());
  std::transform(parts.begin(), parts.end(), sizes.begin(), [](auto part) { return part.size(); });
  std::vector<std::byte*> starts = allocate_each(sizes);
  if (!parts.empty()) copy_parts(starts, parts);
  return starts;
}

void Workspace::copy_to_device(void* device, const void* host, std::size_t bytes) {
  const std::array starts{static_cast<std::byte*>(device)};
  const std::array parts{std::span(static_cast<const std::byte*>(host), bytes)};
  copy_parts(starts, parts);
}

void Workspace::copy_parts(std::span<std::byte* const> starts,
                           std::span<const std::span<const std::byte>> parts) {
  const std::byte* const end = starts.back() + parts.back().size();
  std::size_t part = 0;
  for (std::byte* to = starts.front(); to != end;) {
    const std::size_t bytes = std::min<std::size_t>(end - to, kLargestStage);
    PinnedBuffer& stage = scratch_.pools_->free_stage(bytes);
    for (; part < parts.size() && starts[part] < to + bytes; ++part) {
      std::byte* const first = std::max(starts[part], to);
      std::byte* const last = starts[part] + parts[part].size();
      std::copy_n(parts[part].data() + (first - starts[part]), std::min(last, to + bytes) - first,
                  stage.data() + (first - to));
      if (last > to + bytes) break;
    }
    if (bytes <= kSmallestStage && reinterpret_cast<std::uintptr_t>(to) % kSmallCopyAlignment == 0) {
      copy_small_to_device(to, stage.data(), bytes, stream_);
    } else {
      check_cuda(cudaMemcpyAsync(to, stage.data(), bytes, cudaMemcpyHostToDevice, stream_),
                 "copying to the device");
    }
    stage.mark(stream_);
    to += bytes;
  }
}

}  // namespace tensorprep
