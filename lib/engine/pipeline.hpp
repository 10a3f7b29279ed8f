#pragma once

// Every thread plans, loads, runs and stores samples of its own, from start to end. There are no queues
// between stages, so a sample's data stays in one core's cache.

#include <map>
#include "lib/engine/device_picker.hpp"
#include "lib/engine/schedule.hpp"
#include "lib/engine/workers.hpp"

namespace tensorprep {

/// Seconds, summed over threads.
struct StageTimes {
  double read = 0;
  double run = 0;
  double write = 0;

  [[nodiscard]] double total() const { return read + run + write; }
};

struct PipelineOptions {
  int threads = 1;
  std::uint64_t memory = 0;  ///< The budget for samples in flight, in bytes.
  bool strict = false;       ///< A sample with a warning fails.
  bool dry_run = false;      ///< Samples are only measured.
  /// Is asked before each sample, on any thread.
  std::function<bool()> should_stop = [] { return false; };
  bool may_borrow_caller = false;       ///< As for `Workers`. That thread's current GPU may then change.
  std::function<void()> while_waiting;  ///< As for `Workers`.
};

/// Takes one source's samples to one sink.
struct Pass {
  Source& source;
  /// It may be asked twice for a sample.
  std::function<std::unique_ptr<Task>(std::size_t index, const Sample&)> plan;
  Sink& sink;
  std::size_t first_index = 0;
  bool stop_at_failure = false;
  std::size_t fixed_chunk_samples = 0;  ///< As in `Schedule::Limits`.
  std::function<void(const Outcome&)> after_commit = [](const Outcome&) {};
  LiveSource live;
};

class Pipeline {
 public:
  Pipeline(PipelineOptions pipeline_options, DevicePicker& device_picker)
      : options(std::move(pipeline_options)),
        devices(device_picker),
        workers(options.threads, options.may_borrow_caller, options.while_waiting) {}

  /// If it stops early, what was finished has been committed. A sample's own fault fails that sample alone.
  /// @throws SystemError or SettingError if the run cannot go on.
  void run(const Pass& pass);

  /// Calls `plan` for 0 to `count` - 1 on the threads, ahead of a pass, and returns the messages of the calls
  /// that failed through their sample's fault. A call that lacked memory is repeated alone before it is
  /// blamed.
  std::map<std::size_t, std::string> plan_each(std::size_t count,
                                               const std::function<void(std::size_t)>& plan);

  /// The planning for `samples` that are planned at a time. What they read at that stage takes a quarter of
  /// the budget at most.
  [[nodiscard]] Planning planning_for(std::size_t samples) const;

  PipelineOptions options;
  DevicePicker& devices;
  Workers workers;
  StageTimes times;  ///< Of all passes so far.
};

}  // namespace tensorprep
