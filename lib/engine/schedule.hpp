#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "lib/engine/sink.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// Consecutive samples that one thread takes at once. On a GPU they share their launches.
struct Chunk {
  std::size_t number = 0;
  std::size_t first_index = 0;
  std::optional<std::size_t> samples_after;  ///< What the source had left, if it knows.
  std::vector<Sample> samples;
  std::vector<Outcome> outcomes;
  std::uint64_t reserved = 0;
  std::uint64_t gathered = 0;  ///< The part of that which is for tasks that are not finished yet.
  bool is_running = false;     ///< It has reserved memory for tasks that are not finished yet.
};

/// For a source that another program writes as the run goes.
struct LiveSource {
  /// Whether its next sample may be slow to come. The samples in hand then go ahead without it, since that
  /// program may be waiting for their results.
  std::function<bool()> may_wait = [] { return false; };
  /// Makes a `next` that is waiting give none. It is called on any thread.
  std::function<void()> interrupt = [] {};
};

/// Hands chunks to threads, keeps their memory within a budget, and has them committed in order. The oldest
/// chunk never waits for memory, so the run always moves, and the budget is passed by one sample at most. If
/// the sink keeps results, that chunk's finished results come on top.
class Schedule {
 public:
  struct Limits {
    int threads;
    std::uint64_t memory;
    /// If this is 0, chunks start small, while the samples' sizes are unknown, and end small, so that threads
    /// finish together.
    std::size_t fixed_chunk_samples = 0;
  };

  static constexpr std::size_t kMaxChunkSamples = 32;

  /// How far the others may run ahead of a slow sample.
  static constexpr std::size_t kChunksInFlightPerThread = 16;

  /// The source's first sample gets `first_index`.
  Schedule(Source& source, std::size_t first_index, const Limits& limits, LiveSource live = {})
      : live_(std::move(live)), source_(source), next_index_(first_index), limits_(limits) {}

  /// None once the source is at its end or the run has stopped.
  std::optional<Chunk> take();

  /// Without `wait`, returns false if the bytes do not fit now, or would take a running chunk past one
  /// thread's share of the budget. With it, returns false only if the run has stopped. A chunk that is
  /// running must not wait.
  bool reserve(Chunk& chunk, std::uint64_t bytes, bool wait);

  /// Says that the chunk's tasks are finished. With `keeps_results`, their memory counts until the chunk is
  /// committed.
  void finish(Chunk& chunk, bool keeps_results);

  /// Waits until no chunk is running, and lets none start while it calls `body`. The caller's own must not be
  /// running.
  void run_alone(const std::function<void()>& body);

  /// Calls `commit` for this chunk and those behind it, if their turn has come and no other thread is
  /// committing.
  void hand_in(Chunk chunk, const std::function<void(Chunk&)>& commit);

  void stop();

 private:
  /// Waits while too many chunks are in flight or await their commit. Returns 0 if the run has stopped.
  std::size_t next_chunk_size(std::optional<std::size_t> samples_left);

  LiveSource live_;
  std::mutex source_mutex_;  // It guards the next four, so that a slow source holds up no commit.
  Source& source_;
  std::size_t next_index_;
  std::size_t taken_ = 0;
  bool source_ended_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  Limits limits_;
  std::size_t committed_ = 0;
  std::map<std::size_t, Chunk> handed_in_;
  bool committing_ = false;
  bool stopped_ = false;
  std::size_t running_ = 0;
  bool one_runs_alone_ = false;
  std::uint64_t reserved_ = 0;
  std::uint64_t largest_sample_ = 0;
};

}  // namespace tensorprep
