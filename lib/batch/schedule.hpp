#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "lib/batch/output.hpp"

namespace tensorprep {

/// Consecutive items that one thread takes at once.
struct Chunk {
  std::size_t number = 0;
  ItemRange range;
  std::vector<Outcome> outcomes;
  std::uint64_t reserved = 0;
};

/// Hands chunks to threads, keeps their memory within a budget, and has them committed in order.
/// The oldest chunk never waits, so the run always moves, and an item larger than the budget runs alone.
class Schedule {
 public:
  struct Limits {
    int threads;
    std::uint64_t memory;
    std::size_t chunk_items;
  };

  Schedule(ItemRange range, const Limits& limits) : rest_(range), limits_(limits) {}

  /// None once the items are out or the run has stopped.
  std::optional<Chunk> take();

  /// With `wait`, returns false only if the run has stopped.
  bool reserve(Chunk& chunk, std::uint64_t bytes, bool wait);
  void release(Chunk& chunk);

  /// Calls `commit` for this chunk and those behind it if their turn has come and no other thread is at it.
  void hand_in(Chunk chunk, const std::function<void(Chunk&)>& commit);

  void stop();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  ItemRange rest_;
  Limits limits_;
  std::size_t taken_ = 0;
  std::size_t committed_ = 0;
  std::map<std::size_t, Chunk> handed_in_;
  bool committing_ = false;
  bool stopped_ = false;
  std::uint64_t reserved_ = 0;
  std::uint64_t largest_item_ = 0;
};

}  // namespace tensorprep
