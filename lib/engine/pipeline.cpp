#include "lib/engine/pipeline.hpp"

#include <atomic>
#include <utility>

#include "kernels/common/host_device.hpp"
#include "kernels/runtime/profiler_range.hpp"
#include "lib/common/stopwatch.hpp"
#include "lib/engine/room.hpp"

namespace tensorprep {
namespace {

constexpr const char* kLackOfMemory = "there is not enough memory for it";

/// What the threads of one pass share.
struct Shared {
  const Pass& pass;
  const PipelineOptions& options;
  DevicePicker& devices;
  Schedule schedule;
  std::atomic<std::size_t> first_failure{SIZE_MAX};  // It is set only if a failure stops the run.
};

/// One thread's part in a pass.
class Worker {
 public:
  Worker(Shared& shared, StageTimes& times)
      : shared_(shared),
        sink_(shared.pass.sink),
        options_(shared.options),
        devices_(shared.devices),
        times_(times) {}

  void work() {
    while (std::optional<Chunk> chunk = shared_.schedule.take()) {
      process(*chunk);
      if (!short_of_memory_.empty()) shared_.schedule.run_alone([&] { retry_alone(*chunk); });
      chunk->samples.clear();
      shared_.schedule.hand_in(std::move(*chunk), [&](Chunk& ready) { commit(ready); });
      catch_up();
      reported_seconds_ = times_.total();  // Writing other threads' results says nothing of the route.
      devices_.start_gpu_if_wanted();
    }
  }

 private:
  /// A sample on its way. `task` is null if it failed or was done already.
  struct Flight {
    Sample* sample;
    Outcome* outcome;
    std::unique_ptr<Task> task;
    TaskTimes times;
  };

  /// On the CPU each sample is finished before the next is read. For the GPU they are gathered, as far as the
  /// budget allows.
  void process(Chunk& chunk) {
    chunk.outcomes.reserve(chunk.samples.size());  // Flights point into it.
    gpu_ = nullptr;
    for (Sample& sample : chunk.samples) {
      const std::size_t index = chunk.first_index + chunk.outcomes.size();
      if (gpu_ == nullptr) {
        gpu_ = devices_.gpu();
        if (gpu_ != nullptr) report(Route::cpu, chunk);
      }
      if (options_.should_stop()) shared_.schedule.stop();
      if (options_.should_stop() || index > shared_.first_failure) break;
      Flight flight = plan(sample, chunk.outcomes.emplace_back(Outcome{.index = index}));
      if (flight.task && !reserve(chunk, flight.task->memory())) {
        chunk.outcomes.pop_back();
        break;
      }
      load(std::move(flight));
      if (gpu_ == nullptr) finish_loaded(chunk);
    }
    finish_loaded(chunk);
    report(gpu_ == nullptr ? Route::cpu : Route::gpu, chunk);
  }

  /// Other threads may have had the memory that these samples lacked, so none is blamed until it has failed
  /// by itself.
  void retry_alone(Chunk& chunk) {
    sink_.drain();
    is_alone_ = true;
    for (const std::size_t index : std::exchange(short_of_memory_, {})) {
      const std::size_t at = index - chunk.first_index;
      load(plan(chunk.samples[at], chunk.outcomes[at] = {.index = index}));
      finish_loaded(chunk);
    }
    is_alone_ = false;
  }

  /// Runs a step of one sample. A fault of the sample ends that sample, and any other ends the run.
  template <class Step>
  bool attempt(Outcome& outcome, double& seconds, const Step& step) {
    const Stopwatch watch(seconds);
    try {
      step();
    } catch (const InputError& error) {
      outcome.error = error.what();
    } catch (const std::bad_alloc&) {
      outcome.error = kLackOfMemory;
      if (!is_alone_) short_of_memory_.push_back(outcome.index);
    }
    return outcome.error.empty();
  }

  Flight plan(Sample& sample, Outcome& outcome) {
    const ProfilerRange range("plan");
    Flight flight{&sample, &outcome};
    outcome.error = sample.error;
    if (!outcome.error.empty()) return flight;
    attempt(outcome, times_.read, [&] {
      outcome.resumed = sink_.is_done(outcome);
      if (!outcome.resumed) flight.task = shared_.pass.plan(outcome.index, sample);
    });
    return flight;
  }

  /// Returns false if the run stopped during the wait. What this thread has loaded is finished first, since
  /// it may be in the way.
  bool reserve(Chunk& chunk, std::uint64_t bytes) {
    if (shared_.schedule.reserve(chunk, bytes, false)) return true;
    finish_loaded(chunk);
    return shared_.schedule.reserve(chunk, bytes, true);
  }

  void load(Flight flight) {
    const ProfilerRange range("load");
    Task* const task = flight.task.get();
    const bool is_loaded = task != nullptr && attempt(*flight.outcome, flight.times.load, [&] {
                             options_.dry_run ? task->measure() : task->load();
                           });
    times_.read += flight.times.load;
    if (is_loaded) return loaded_.push_back(std::move(flight));
    if (task != nullptr) flight.outcome->result.warnings = std::move(task->result.warnings);
    conclude(flight);
  }

  void finish_loaded(Chunk& chunk) {
    std::vector<Flight> flights = std::exchange(loaded_, {});
    unreported_.samples += flights.size();
    const std::size_t finished = gpu_ == nullptr || flights.empty() ? 0 : finish_on_gpu(flights);
    for (Flight& flight : std::span(flights).subspan(finished)) {
      if (!options_.dry_run) run_on_cpu(flight);
      if (flight.outcome->error.empty()) unreported_.gpu_saving += flight.task->gpu_saving(flight.times);
      store(flight, nullptr);
    }
    shared_.schedule.finish(chunk, sink_.keeps_results());
  }

  /// Returns how many it finished, which is all of them unless the GPU is full.
  std::size_t finish_on_gpu(std::span<Flight> flights) {
    const ProfilerRange range("run on the GPU");
    std::vector<Task*> tasks;
    tasks.reserve(flights.size());
    for (const Flight& flight : flights) tasks.push_back(flight.task.get());
    std::size_t finished = 0;
    std::optional<Stopwatch> watch(times_.run);
    try {
      gpu_->run(tasks, [&](Task& task, Workspace& workspace) {
        watch.reset();
        if (task.needs_cpu) {
          run_on_cpu(flights[finished]);
        } else if (sink_.keeps_results()) {
          attempt(*flights[finished].outcome, times_.run, [&] {
            for (Array& borrowed : std::span(task.result.arrays).first(task.device_arrays.size()))
              borrowed.data = Bytes::copy_of(borrowed.data.as<const std::byte>());
          });
        }
        store(flights[finished], &workspace);
        ++finished;
        watch.emplace(times_.run);
      });
    } catch (const DeviceMemoryError&) {
      if (flights[finished].task->room.memory == Memory::device) {
        finish_on_cpu_and_upload(flights.subspan(finished));
        return flights.size();
      }
      if (!devices_.leave_gpu("the GPU has too little free memory")) throw;
    }
    return finished;
  }

  /// For samples whose results have room on the GPU, though their decoding has none. Failing the batch would
  /// only bring the same samples back.
  void finish_on_cpu_and_upload(std::span<Flight> flights) {
    gpu_->with_lane([&](GpuBatch& lane) {
      for (Flight& flight : flights) {
        run_on_cpu(flight);
        store(flight, &lane.workspace);
      }
    });
  }

  void run_on_cpu(Flight& flight) {
    const ProfilerRange range("run on the CPU");
    flight.task->device_arrays.clear();
    attempt(*flight.outcome, flight.times.run, [&] { flight.task->run(); });
    times_.run += flight.times.run;
  }

  /// `workspace` is null on the CPU's route.
  void store(Flight& flight, Workspace* workspace) {
    const ProfilerRange range("store");
    Outcome& outcome = *flight.outcome;
    if (outcome.error.empty()) attempt(outcome, times_.write, [&] { flight.task->complete(); });
    if (outcome.error.empty()) move_into_room(*flight.task, workspace);
    outcome.result = std::move(flight.task->result);
    flight.task.reset();
    const Warning* warning = first_warning(outcome.result.warnings);
    if (outcome.error.empty() && options_.strict && warning != nullptr)
      outcome.error = message("{} (a failure under `strict`)", warning->text);
    if (outcome.error.empty()) attempt(outcome, times_.write, [&] { sink_.store(outcome); });
    if (!outcome.error.empty()) outcome.result = {.warnings = std::move(outcome.result.warnings)};
    conclude(flight);
  }

  /// Lets go of the sample, which may hold a whole file, and stops the run at a failure if that is asked for.
  void conclude(const Flight& flight) {
    const Outcome& outcome = *flight.outcome;
    if (std::ranges::count(short_of_memory_, outcome.index) != 0) return;
    *flight.sample = {};
    if (outcome.error.empty() || !shared_.pass.stop_at_failure) return;
    std::size_t known = shared_.first_failure;
    while (outcome.index < known && !shared_.first_failure.compare_exchange_weak(known, outcome.index)) {
    }
  }

  /// Tells the device picker what the samples since the last report took.
  void report(Route route, const Chunk& chunk) {
    WorkDone work = std::exchange(unreported_, {});
    work.seconds = times_.total() - std::exchange(reported_seconds_, times_.total());
    // A source of unknown length is taken to go on for as long again as it has so far.
    const std::size_t left =
        chunk.samples_after.value_or(chunk.first_index) + chunk.samples.size() - chunk.outcomes.size();
    if (work.samples != 0) devices_.note(route, work, left, options_.threads);
  }

  void commit(Chunk& chunk) {
    const ProfilerRange range("commit");
    const Stopwatch watch(times_.write);
    for (Outcome& outcome : chunk.outcomes) {
      // After the failure that stops the run, only what the sink has stored already must still go on record.
      if (outcome.index > shared_.first_failure && (sink_.keeps_results() || !outcome.error.empty()))
        continue;
      sink_.commit(outcome);
      shared_.pass.after_commit(outcome);
      if (outcome.index == shared_.first_failure) shared_.schedule.stop();
    }
    sink_.flush();
  }

  void catch_up() {
    const Stopwatch watch(times_.write);
    sink_.catch_up();
  }

  Shared& shared_;
  Sink& sink_;
  const PipelineOptions& options_;
  DevicePicker& devices_;
  StageTimes& times_;
  WorkDone unreported_;
  double reported_seconds_ = 0;
  GpuLanes* gpu_ = nullptr;  // Null while the chunk goes to the CPU.
  std::vector<Flight> loaded_;
  std::vector<std::size_t> short_of_memory_;  // The indices of the chunk's samples that get a second try.
  bool is_alone_ = false;
};

}  // namespace

std::map<std::size_t, std::string> Pipeline::plan_each(std::size_t count,
                                                       const std::function<void(std::size_t)>& plan) {
  std::mutex mutex;
  std::map<std::size_t, std::string> failures;
  const auto attempt = [&](std::size_t index) {
    const ProfilerRange range("plan");
    std::optional<std::string> error;
    try {
      if (!options.should_stop()) error = input_fault_of([&] { plan(index); });
    } catch (const std::bad_alloc&) {
      error = kLackOfMemory;
    }
    const std::scoped_lock lock(mutex);
    failures.erase(index);
    if (error) failures[index] = *error;
  };
  workers.for_each(count, attempt);
  for (const auto& [index, error] : std::map(failures)) {
    if (error == kLackOfMemory)
      workers.for_each(1, [&, alone = index](std::size_t /*only*/) { attempt(alone); });
  }
  return failures;
}

Planning Pipeline::planning_for(std::size_t samples) const {
  // Past this, reading the header twice costs next to nothing. A waiting thread then holds little, even if
  // the budget is more than the machine has.
  const std::uint64_t worthwhile = options.dry_run ? std::uint64_t{256} << 10 : std::uint64_t{8} << 20;
  return {.max_eager_bytes = std::min(worthwhile, options.memory / (4 * samples))};
}

void Pipeline::run(const Pass& pass) {
  // Threads that would get no chunk are not started, and so take no share of the budget.
  std::size_t threads = options.threads;
  if (const std::optional<std::size_t> samples = pass.source.remaining())
    threads = std::min(threads, ceil_div(*samples, std::max<std::size_t>(pass.fixed_chunk_samples, 1)));
  Shared shared{pass,
                options,
                devices,
                {pass.source,
                 pass.first_index,
                 {static_cast<int>(threads), options.memory, pass.fixed_chunk_samples},
                 pass.live}};
  std::vector<StageTimes> of_threads(threads);
  workers.for_each(threads, [&](std::size_t thread) {
    try {
      Worker(shared, of_threads[thread]).work();
    } catch (...) {
      shared.schedule.stop();
      throw;
    }
  });
  for (const StageTimes& part : of_threads)
    times = {times.read + part.read, times.run + part.run, times.write + part.write};
}

}  // namespace tensorprep
