#include "lib/batch/schedule.hpp"

#include <algorithm>

namespace tensorprep {
namespace {

/// How far the others may run ahead of a slow item.
constexpr std::size_t kChunksInFlightPerThread = 16;

}  // namespace

std::optional<Chunk> Schedule::take() {
  const std::size_t threads = limits_.threads;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopped_ || taken_ - committed_ < kChunksInFlightPerThread * threads; });
  if (stopped_ || rest_.size() == 0) return std::nullopt;
  // Chunks start small, while items' sizes are unknown, and end small, so that threads finish together.
  const std::size_t affordable = limits_.memory / (2 * threads) / std::max<std::uint64_t>(largest_item_, 1);
  const std::size_t size = std::max<std::size_t>(
      1, std::min({limits_.chunk_items, affordable, 2 * committed_, rest_.size() / (2 * threads)}));
  rest_.begin += size;
  return Chunk{taken_++, {rest_.begin - size, rest_.begin}};
}

bool Schedule::reserve(Chunk& chunk, std::uint64_t bytes, bool wait) {
  std::unique_lock lock(mutex_);
  largest_item_ = std::max(largest_item_, bytes);
  const auto fits = [&] { return reserved_ + bytes <= limits_.memory; };
  if (wait) changed_.wait(lock, [&] { return stopped_ || fits() || chunk.number == committed_; });
  if (wait ? stopped_ : !fits()) return false;
  reserved_ += bytes;
  chunk.reserved += bytes;
  return true;
}

void Schedule::release(Chunk& chunk) {
  const std::scoped_lock lock(mutex_);
  reserved_ -= std::exchange(chunk.reserved, 0);
  changed_.notify_all();
}

void Schedule::hand_in(Chunk chunk, const std::function<void(Chunk&)>& commit) {
  std::unique_lock lock(mutex_);
  const std::size_t number = chunk.number;
  handed_in_.emplace(number, std::move(chunk));
  if (std::exchange(committing_, true)) return;
  while (auto next = handed_in_.extract(committed_)) {
    lock.unlock();
    commit(next.mapped());
    next.mapped().outcomes.clear();
    lock.lock();
    reserved_ -= next.mapped().reserved;
    ++committed_;
    changed_.notify_all();
  }
  committing_ = false;
}

void Schedule::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

}  // namespace tensorprep
