#pragma once

#include <deque>
#include <mutex>

#include "tensorprep/tensor.hpp"

namespace tensorprep {

/// Memory for tensors, which comes back here when its last holder lets go. New memory is slow: on the host
/// each page faults, and freeing a GPU's makes the holder's thread wait for the whole device.
class TensorPool : public std::enable_shared_from_this<TensorPool> {
 public:
  explicit TensorPool(Memory memory) : memory_(memory) {}

  /// One thread calls this at a time, with the pool's GPU current. The memory may outlast the pool.
  std::shared_ptr<void> take(std::size_t bytes);

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
    std::uint64_t return_number = 0;
  };

  std::optional<Block> take_idle(std::size_t bytes);
  Block allocate(std::size_t bytes);
  void give_back(Block block);

  Memory memory_;
  std::mutex mutex_;
  std::deque<Block> idle_;  // The oldest comes first.
  std::size_t idle_bytes_ = 0;
  std::uint64_t returns_ = 0;
  std::uint64_t settled_returns_ = 0;  // No kernel can still be using the blocks up to this one.
};

}  // namespace tensorprep
