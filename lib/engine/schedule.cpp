#include "lib/engine/schedule.hpp"

#include <algorithm>
#include <utility>

namespace tensorprep {

std::size_t Schedule::next_chunk_size(std::optional<std::size_t> samples_left) {
  const std::size_t threads = limits_.threads;
  std::unique_lock lock(mutex_);
  // The threads' own chunks are sized to fill half of the budget. If finished ones took more than the rest,
  // chunks would get their memory in scraps, and a GPU would get many small batches.
  changed_.wait(lock, [&] {
    std::uint64_t finished = 0;
    for (const auto& [number, chunk] : handed_in_) finished += chunk.reserved;
    return stopped_ ||
           (taken_ - committed_ < kChunksInFlightPerThread * threads && finished <= limits_.memory / 2);
  });
  if (stopped_) return 0;
  if (limits_.fixed_chunk_samples != 0) return limits_.fixed_chunk_samples;
  const std::size_t affordable = limits_.memory / (2 * threads) / std::max<std::uint64_t>(largest_sample_, 1);
  return std::max<std::size_t>(1, std::min({kMaxChunkSamples, affordable, 2 * committed_,
                                            samples_left.value_or(SIZE_MAX) / (2 * threads)}));
}

std::optional<Chunk> Schedule::take() {
  const std::scoped_lock lock(source_mutex_);
  if (source_ended_) return std::nullopt;
  const std::size_t size = next_chunk_size(source_.remaining());
  Chunk chunk{taken_, next_index_};
  while (chunk.samples.size() < size && !source_ended_ && (chunk.samples.empty() || !live_.may_wait())) {
    std::optional<Sample> sample = source_.next();
    source_ended_ = !sample;
    if (sample) chunk.samples.push_back(std::move(*sample));
  }
  if (chunk.samples.empty()) return std::nullopt;
  chunk.samples_after = source_.remaining();
  next_index_ += chunk.samples.size();
  ++taken_;
  return chunk;
}

bool Schedule::reserve(Chunk& chunk, std::uint64_t bytes, bool wait) {
  std::unique_lock lock(mutex_);
  largest_sample_ = std::max(largest_sample_, bytes);
  const auto may_start = [&] {
    return !one_runs_alone_ && (reserved_ + bytes <= limits_.memory || (wait && chunk.number == committed_));
  };
  // A few threads could otherwise gather large samples until the budget is spent, and leave the rest idle.
  if (!wait && chunk.is_running && chunk.gathered + bytes > limits_.memory / limits_.threads) return false;
  if (wait) changed_.wait(lock, [&] { return stopped_ || may_start(); });
  if (wait ? stopped_ : !may_start()) return false;
  reserved_ += bytes;
  chunk.reserved += bytes;
  chunk.gathered += bytes;
  if (!std::exchange(chunk.is_running, true)) ++running_;
  return true;
}

void Schedule::finish(Chunk& chunk, bool keeps_results) {
  if (!std::exchange(chunk.is_running, false)) return;
  const std::scoped_lock lock(mutex_);
  --running_;
  chunk.gathered = 0;
  if (!keeps_results) reserved_ -= std::exchange(chunk.reserved, 0);
  changed_.notify_all();
}

void Schedule::run_alone(const std::function<void()>& body) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopped_ || !one_runs_alone_; });
  one_runs_alone_ = true;
  changed_.wait(lock, [&] { return stopped_ || running_ == 0; });
  lock.unlock();
  body();  // If it throws, the run is stopped, which ends every wait.
  lock.lock();
  one_runs_alone_ = false;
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
  live_.interrupt();
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

}  // namespace tensorprep
