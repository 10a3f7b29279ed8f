#include "lib/batch/pipeline.hpp"

#include <atomic>
#include <chrono>

#include "lib/batch/schedule.hpp"
#include "lib/batch/signals.hpp"
#include "lib/common/parallel.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kChunkItems = 32;

/// Adds the time that it lives to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& seconds) : seconds_(seconds) {}
  ~Stopwatch() {
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  double& seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Runs a step of one item. An input's fault ends that item; any other ends the run.
template <class Step>
bool attempt(Outcome& outcome, double& seconds, const Step& step) {
  const Stopwatch watch(seconds);
  try {
    step();
  } catch (const SystemError&) {
    throw;
  } catch (const Error& error) {
    outcome.error = error.what();
  } catch (const std::bad_alloc&) {
    outcome.error = "there is not enough memory for it";
  }
  return outcome.error.empty();
}

struct Shared {
  const PipelineSetup& setup;
  Schedule schedule;
  std::atomic<std::size_t> first_failure{SIZE_MAX};  // Set only if a failure stops the run.
};

class Worker {
 public:
  Worker(Shared& shared, StageTimes& times) : shared_(shared), setup_(shared.setup), times_(times) {}

  void work() {
    while (std::optional<Chunk> chunk = shared_.schedule.take()) {
      chunk->outcomes.reserve(chunk->range.size());
      gpu_ = nullptr;
      for (std::size_t index = chunk->range.begin; index < chunk->range.end; ++index) {
        if (gpu_ == nullptr) {
          gpu_ = setup_.devices.gpu();
          if (gpu_ != nullptr) report(Route::cpu, index);
        }
        if (stop_signal() != 0 || index > shared_.first_failure || !start(*chunk, index)) {
          if (stop_signal() != 0) shared_.schedule.stop();
          break;
        }
        if (gpu_ == nullptr) finish_loaded(*chunk);
      }
      finish_loaded(*chunk);
      report(gpu_ == nullptr ? Route::cpu : Route::gpu, chunk->range.end);
      shared_.schedule.hand_in(std::move(*chunk), [&](Chunk& ready) { commit(ready); });
      setup_.devices.start_gpu_if_wanted();
    }
  }

 private:
  struct Loaded {
    Outcome* outcome;
    std::unique_ptr<Task> task;
    TaskTimes times;
  };

  /// Returns false if the run stopped while the item waited for memory.
  bool start(Chunk& chunk, std::size_t index) {
    Outcome& outcome =
        chunk.outcomes.emplace_back(Outcome{.index = index, .error = setup_.job.items[index].fault});
    std::unique_ptr<Task> task;
    const auto open = [&] {
      outcome.resumed = setup_.output.is_done(outcome);
      if (!outcome.resumed) task = setup_.job.open(index);
    };
    if (outcome.error.empty() && attempt(outcome, times_.read, open) && task) {
      if (!shared_.schedule.reserve(chunk, task->memory(), false)) {
        finish_loaded(chunk);
        if (!shared_.schedule.reserve(chunk, task->memory(), true)) {
          chunk.outcomes.pop_back();
          return false;
        }
      }
      TaskTimes times;
      if (attempt(outcome, times.load, [&] { setup_.options.dry_run ? task->measure() : task->load(); })) {
        loaded_.push_back({&outcome, std::move(task), times});
      } else {
        outcome.result.warnings = std::move(task->result.warnings);
      }
      times_.read += times.load;
    }
    note_failure(outcome);
    return true;
  }

  void finish_loaded(Chunk& chunk) {
    std::vector<Loaded> batch = std::exchange(loaded_, {});
    unreported_.items += batch.size();
    const std::size_t finished = gpu_ == nullptr || batch.empty() ? 0 : finish_on_gpu(batch);
    for (Loaded& loaded : std::span(batch).subspan(finished)) {
      if (!setup_.options.dry_run) run_on_cpu(loaded);
      if (loaded.outcome->error.empty()) unreported_.gpu_saving += loaded.task->gpu_saving(loaded.times);
      store(loaded);
    }
    if (!setup_.output.keeps_results() && chunk.reserved != 0) shared_.schedule.release(chunk);
  }

  /// Tells the device picker what the items before `next` took.
  void report(Route route, std::size_t next) {
    WorkDone work = std::exchange(unreported_, {});
    work.seconds = times_.total() - std::exchange(reported_seconds_, times_.total());
    if (work.items != 0) setup_.devices.note(route, work, setup_.range.end - next, setup_.threads);
  }

  /// Returns how many it finished, which is all unless the GPU is full.
  std::size_t finish_on_gpu(std::span<Loaded> batch) {
    std::vector<Task*> tasks;
    tasks.reserve(batch.size());
    for (const Loaded& loaded : batch) tasks.push_back(loaded.task.get());
    std::size_t finished = 0;
    std::optional<Stopwatch> watch(times_.run);
    try {
      gpu_->run(setup_.job, tasks, [&](Task& task) {
        watch.reset();
        if (task.needs_cpu) {
          run_on_cpu(batch[finished]);
        } else if (setup_.output.keeps_results()) {
          attempt(*batch[finished].outcome, times_.run, [&] {
            for (Array& array : std::span(task.result.arrays).first(task.device_arrays.size()))
              array.data = Bytes::copy_of(array.data.as<const std::byte>());
          });
        }
        store(batch[finished++]);
        watch.emplace(times_.run);
      });
    } catch (const DeviceMemoryError&) {
      if (!setup_.devices.leave_gpu("the GPU has too little free memory")) throw;
    }
    return finished;
  }

  void run_on_cpu(Loaded& loaded) {
    attempt(*loaded.outcome, loaded.times.run, [&] { loaded.task->run(); });
    times_.run += loaded.times.run;
  }

  void store(Loaded& loaded) {
    Outcome& outcome = *loaded.outcome;
    outcome.result = std::move(loaded.task->result);
    loaded.task.reset();
    const Warning* warning = first_warning(outcome.result.warnings);
    if (outcome.error.empty() && setup_.options.strict && warning != nullptr)
      outcome.error = warning->text + message(" (a failure under `strict`)");
    if (outcome.error.empty()) attempt(outcome, times_.write, [&] { setup_.output.store(outcome); });
    if (!outcome.error.empty()) outcome.result = {.warnings = std::move(outcome.result.warnings)};
    note_failure(outcome);
  }

  void note_failure(const Outcome& outcome) {
    if (outcome.error.empty() || !setup_.stop_at_failure) return;
    std::size_t known = shared_.first_failure;
    while (outcome.index < known && !shared_.first_failure.compare_exchange_weak(known, outcome.index)) {
    }
  }

  void commit(Chunk& chunk) {
    const Stopwatch watch(times_.write);
    for (Outcome& outcome : chunk.outcomes) {
      // What a folder has been given must be recorded; a stack ends at the failure.
      if (outcome.index > shared_.first_failure && (setup_.output.keeps_results() || !outcome.error.empty()))
        continue;
      setup_.output.commit(outcome);
      setup_.on_commit(outcome);
      if (outcome.index == shared_.first_failure) shared_.schedule.stop();
    }
    setup_.output.flush();
  }

  Shared& shared_;
  const PipelineSetup& setup_;
  StageTimes& times_;
  WorkDone unreported_;
  double reported_seconds_ = 0;
  GpuLanes* gpu_ = nullptr;
  std::vector<Loaded> loaded_;
};

}  // namespace

StageTimes run_pipeline(const PipelineSetup& setup) {
  const int threads = static_cast<int>(std::min<std::size_t>(setup.threads, setup.range.size()));
  Shared shared{setup, {setup.range, {threads, setup.options.memory, kChunkItems}}};
  std::vector<StageTimes> times(threads);
  for_each_index(threads, [&](std::size_t thread) {
    try {
      Worker(shared, times[thread]).work();
    } catch (...) {
      shared.schedule.stop();
      throw;
    }
  });
  StageTimes total;
  for (const StageTimes& part : times)
    total = {total.read + part.read, total.run + part.run, total.write + part.write};
  return total;
}

}  // namespace tensorprep
