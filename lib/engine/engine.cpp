// The pipeline, driven one batch at a time: plan the batch's samples, allocate its tensors, and run one pass
// into them.

#include "tensorprep/engine.hpp"

#include <deque>

#include "lib/common/machine.hpp"
#include "lib/engine/batch_sink.hpp"
#include "lib/engine/padding.hpp"
#include "lib/engine/schedule.hpp"

namespace tensorprep {
namespace {

PipelineOptions pipeline_options(const EngineOptions& options) {
  require<SettingError>(options.batch_size > 0 && options.threads >= 0,
                        "batch_size must be positive, and threads must not be negative");
  // Each thread reserves a stack and an arena of malloc, and a library may not limit the number of arenas.
  constexpr std::uint64_t kThreadBytes = std::uint64_t{8 + 64} << 20;
  return {.threads = threads_that_fit(options.threads != 0 ? options.threads : usable_cores(), kThreadBytes),
          .memory = options.memory != 0 ? options.memory : default_memory_budget(),
          .should_stop = [stop = options.stop] { return stop.stop_requested(); }};
}

DeviceChoice choice_of(Device device) {
  return {device.memory == Memory::device ? DeviceChoice::Kind::cuda : DeviceChoice::Kind::cpu, device.index};
}

bool have_like_rows(std::span<const Array> first, std::span<const Array> second) {
  return std::ranges::equal(first, second, [](const Array& a, const Array& b) {
    return std::ranges::equal(std::span(a.info.shape).subspan(1), std::span(b.info.shape).subspan(1));
  });
}

}  // namespace

class Engine::State {
 public:
  State(std::unique_ptr<Source> source, std::shared_ptr<const Recipe> recipe, EngineOptions options)
      : source_(std::move(source)),
        recipe_(std::move(recipe)),
        options_(std::move(options)),
        devices_(choice_of(options_.device), false),
        pipeline_(pipeline_options(options_), devices_) {
    require<SettingError>(source_ != nullptr && recipe_ != nullptr, "an engine needs a source and a recipe");
    devices_.wait_for_gpu();
    if (!options_.allocator)
      options_.allocator = [this](const Tensor& tensor) { return allocate(tensor.bytes); };
  }

  ~State() {
    try {
      if (GpuLanes* gpu = devices_.gpu()) on_own_thread([&] { gpu->close(); });
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // After a fault of the GPU, the lanes' own destructors free what they still can.
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  std::optional<Batch> next() {
    take_samples();
    if (waiting_.empty()) return std::nullopt;
    std::vector<Shape> shapes = shapes_to_pad();
    while (std::optional<Batch> batch = make_batch(shapes)) {
      // Few batches have a sample that fails after its header has set the padding. Those are made again.
      if (failures_change_padding(*batch, shapes)) continue;
      for (SampleResult& result : batch->samples) {
        if (result.error.empty()) std::ranges::copy(recipe_->warnings, std::back_inserter(result.warnings));
        result.key = std::move(waiting_.front().sample.key);
        waiting_.pop_front();
      }
      return batch;
    }
    return std::nullopt;
  }

 private:
  struct Waiting {
    Sample sample;
    std::unique_ptr<Task> task;  // Null until it is planned, and again once it has been run.
  };

  /// Anything that touches the GPU runs there, so that the caller's current device stays as it is.
  void on_own_thread(const std::function<void()>& body) {
    pipeline_.workers.for_each(1, [&](std::size_t /*index*/) { body(); });
  }

  std::shared_ptr<void> allocate(std::size_t bytes) {
    if (options_.device.memory == Memory::host)
      return {::operator new(bytes), [](void* memory) { ::operator delete(memory); }};
    std::shared_ptr<void> memory;
    on_own_thread([&] {
      use_device(options_.device.index);
      memory = allocate_on_device(bytes);
    });
    return memory;
  }

  void take_samples() {
    while (!source_has_ended_ && waiting_.size() < options_.batch_size && !options_.stop.stop_requested()) {
      std::optional<Sample> sample = source_->next();
      source_has_ended_ = !sample;
      if (sample) waiting_.push_back({std::move(*sample)});
    }
  }

  /// None unless the recipe pads.
  std::vector<Shape> shapes_to_pad() {
    if (!recipe_->layout.pads_rows) return {};
    return planned_shapes(
        waiting_.size(), [&](std::size_t index) { return waiting_[index].sample; }, *recipe_, pipeline_);
  }

  /// Takes the batch's failed samples out of `shapes`, and keeps them from being run again.
  bool failures_change_padding(const Batch& batch, std::vector<Shape>& shapes) {
    const std::optional<Shape> before = padded_shape_of(shapes);
    for (std::size_t index = 0; index < std::min(shapes.size(), batch.samples.size()); ++index) {
      waiting_[index].sample.error = batch.samples[index].error;
      if (!batch.samples[index].error.empty()) shapes[index].clear();
    }
    return padded_shape_of(shapes) != before;
  }

  /// Returns none if a stop was requested.
  std::optional<Batch> make_batch(std::vector<Shape>& shapes) {
    std::optional<BatchSink> sink;
    std::vector<std::span<const Array>> plans;
    while (!sink) {
      plan_waiting(padded_shape_of(shapes));
      if (options_.stop.stop_requested()) return std::nullopt;
      plans = plans_of_batch();
      try {
        sink.emplace(plans, options_.device, options_.allocator);
      } catch (...) {
        if (!fail_damaged_largest(plans.size())) throw;
        shapes = shapes_to_pad();
      }
    }
    run(plans.size(), *sink);
    if (!sink->is_complete()) return std::nullopt;
    if (sink->has_gaps()) close_gaps(*sink);
    return std::move(*sink).take();
  }

  /// A damaged header can state a size for which there will never be memory, and would then hold up every
  /// later batch. So when tensors cannot be allocated, the largest of the first `count` samples are tried on
  /// the CPU. Returns whether any failed.
  bool fail_damaged_largest(std::size_t count) {
    DevicePicker cpu(choice_of({}), false);
    Pipeline trials(pipeline_.options, cpu);
    const auto sample_at = [&](std::size_t index) { return waiting_[index].sample; };
    std::vector<Shape> shapes = planned_shapes(count, sample_at, *recipe_, trials);
    const auto failures = drop_failing_largest(shapes, sample_at, *recipe_, trials);
    for (const auto& [index, error] : failures) {
      waiting_[index].sample.error = error;
      waiting_[index].task.reset();
    }
    return !failures.empty();
  }

  void plan_waiting(std::optional<Shape> padded_shape) {
    planning_ = pipeline_.planning_for(waiting_.size());
    planning_.needs_shapes = true;
    planning_.padded_shape = std::move(padded_shape);
    const auto failures = pipeline_.plan_each(waiting_.size(), [&](std::size_t index) {
      Waiting& next = waiting_[index];
      // An older plan may be for another padding.
      if (recipe_->layout.pads_rows) next.task.reset();
      if (!next.task && next.sample.error.empty()) next.task = recipe_->plan(next.sample, planning_);
    });
    for (const auto& [index, error] : failures) waiting_[index].sample.error = error;
  }

  /// The planned arrays of the waiting samples, up to the first whose rows have another shape.
  [[nodiscard]] std::vector<std::span<const Array>> plans_of_batch() const {
    std::vector<std::span<const Array>> plans;
    std::span<const Array> model;
    for (const Waiting& next : waiting_) {
      const std::span<const Array> arrays =
          next.task ? std::span(next.task->result.arrays) : std::span<Array>();
      if (model.empty()) model = arrays;
      if (!arrays.empty() && !have_like_rows(arrays, model)) break;
      plans.push_back(arrays);
    }
    return plans;
  }

  void run(std::size_t count, BatchSink& sink) {
    std::vector<Sample> samples;
    std::vector<Shape> room_shapes;
    for (std::size_t index = 0; index < count; ++index) {
      samples.push_back(waiting_[index].sample);
      room_shapes.push_back(waiting_[index].task ? waiting_[index].task->result.arrays.front().info.shape
                                                 : Shape());
    }
    const auto take_task = [&](std::size_t index, const Sample& sample) {
      // A sample that lacked memory is planned again, and must still fit its room.
      std::unique_ptr<Task> task =
          waiting_[index].task ? std::move(waiting_[index].task) : recipe_->plan(sample, planning_);
      require(task->result.arrays.front().info.shape == room_shapes[index], "it changed during the run");
      task->room = sink.room_of(index);
      return task;
    };
    // Even shares give a GPU the fewest launches. On the CPU, single samples keep every thread busy to the
    // end.
    const auto even_share = ceil_div<std::size_t>(count, pipeline_.options.threads);
    const std::unique_ptr<Source> source = list_source(std::move(samples));
    pipeline_.run({.source = *source,
                   .plan = take_task,
                   .sink = sink,
                   .fixed_chunk_samples =
                       devices_.gpu() == nullptr ? 1 : std::min(even_share, Schedule::kMaxChunkSamples)});
  }

  void close_gaps(const BatchSink& sink) {
    GpuLanes* const gpu = devices_.gpu();
    if (gpu == nullptr) return sink.close_gaps(nullptr);
    on_own_thread([&] { gpu->with_lane([&](GpuBatch& batch) { sink.close_gaps(&batch.workspace); }); });
  }

  std::unique_ptr<Source> source_;
  bool source_has_ended_ = false;
  std::shared_ptr<const Recipe> recipe_;
  EngineOptions options_;
  DevicePicker devices_;
  Pipeline pipeline_;
  Planning planning_;
  std::deque<Waiting> waiting_;  // Taken from the source, and not yet returned in a batch.
};

Engine::Engine(std::unique_ptr<Source> source, std::shared_ptr<const Recipe> recipe, EngineOptions options)
    : state_(std::make_unique<State>(std::move(source), std::move(recipe), std::move(options))) {}

Engine::~Engine() = default;
Engine::Engine(Engine&& other) noexcept = default;
Engine& Engine::operator=(Engine&& other) noexcept = default;

std::optional<Batch> Engine::next() { return state_ ? state_->next() : std::nullopt; }

}  // namespace tensorprep
