#include "lib/engine/tensor_pool.hpp"

#include <algorithm>
#include <utility>

#include "kernels/runtime/device.hpp"
#include "tensorprep/error.hpp"

namespace tensorprep {
namespace {

/// This is enough for a few large batches, each with a few arrays.
constexpr std::size_t kMaxIdleBytes = std::size_t{512} << 20;
constexpr std::size_t kMaxIdleBlocks = 16;

/// Arrays such as labels are allocated when their batch is complete. Waiting for the device then would hold
/// that batch back, so a few spare ones are kept, which the next wait for a large array settles.
constexpr std::size_t kSmallBytes = std::size_t{64} << 10;

/// DLPack asks for this, and JAX copies an array that has less.
constexpr std::align_val_t kAlignment{256};

}  // namespace

std::shared_ptr<void> TensorPool::take(std::size_t bytes) {
  std::optional<Block> block = take_idle(bytes);
  if (!block) block = allocate(bytes);
  void* const start = block->memory.get();
  return {start, [pool = weak_from_this(), held = std::move(*block)](void* /*start*/) mutable {
            Block returned = std::move(held);
            if (const std::shared_ptr<TensorPool> alive = pool.lock()) alive->give_back(std::move(returned));
          }};
}

std::optional<TensorPool::Block> TensorPool::take_idle(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      idle_, [&](const Block& block) { return block.bytes >= bytes && block.bytes / 2 <= bytes; });
  if (found == idle_.end()) return std::nullopt;
  // A holder lets go as soon as it has enqueued its kernels, on streams that we do not know.
  const bool must_wait = memory_ == Memory::device && found->return_number > settled_returns_;
  if (must_wait && bytes <= kSmallBytes && idle_.size() < kMaxIdleBlocks / 2) return std::nullopt;
  Block block = std::move(*found);
  idle_.erase(found);
  idle_bytes_ -= block.bytes;
  const std::uint64_t returns = returns_;
  lock.unlock();
  if (must_wait) {
    synchronize_device();
    settled_returns_ = returns;
  }
  return block;
}

TensorPool::Block TensorPool::allocate(std::size_t bytes) {
  if (memory_ == Memory::host)
    return {{::operator new(bytes, kAlignment), [](void* start) { ::operator delete(start, kAlignment); }},
            bytes};
  try {
    return {allocate_on_device(bytes), bytes};
  } catch (const DeviceMemoryError&) {
    // Idle blocks of other sizes may be what fills the GPU.
    const std::scoped_lock lock(mutex_);
    idle_.clear();
    idle_bytes_ = 0;
  }
  return {allocate_on_device(bytes), bytes};
}

void TensorPool::give_back(Block block) {
  if (block.bytes > kMaxIdleBytes) return;
  const std::scoped_lock lock(mutex_);
  block.return_number = ++returns_;
  idle_bytes_ += block.bytes;
  idle_.push_back(std::move(block));
  for (; idle_bytes_ > kMaxIdleBytes || idle_.size() > kMaxIdleBlocks; idle_.pop_front())
    idle_bytes_ -= idle_.front().bytes;
}

}  // namespace tensorprep
