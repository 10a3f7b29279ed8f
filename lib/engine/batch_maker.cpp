#include "lib/engine/batch_maker.hpp"

#include "kernels/runtime/profiler_range.hpp"
#include "lib/common/machine.hpp"
#include "lib/engine/padding.hpp"

namespace tensorprep {
namespace {

DeviceChoice choice_of(Device device) {
  return {device.memory == Memory::device ? DeviceChoice::Kind::cuda : DeviceChoice::Kind::cpu, device.index};
}

Shape row_shape_of(const Array& array) { return {array.info.shape.begin() + 1, array.info.shape.end()}; }

/// The steps of one batch.
class BatchSteps {
 public:
  BatchSteps(BatchMaker& maker, const BatchOrder& order)
      : maker_(maker),
        pipeline_(maker.pipeline()),
        order_(order),
        recipe_(order.recipe),
        waiting_(order.samples) {}

  std::optional<MadeBatch> make() {
    plan_padding();
    while (std::optional<MadeBatch> batch = try_batch()) {
      // Few batches have a sample that fails after its header has shaped the others. Those are made again.
      if (!failures_change_others(*batch)) return batch;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::function<Sample(std::size_t)> sample_getter() const {
    return [this](std::size_t index) { return waiting_[index].sample; };
  }

  void plan_padding() {
    if (recipe_.layout.pads_rows)
      shapes_ = planned_shapes(waiting_.size(), sample_getter(), recipe_, pipeline_);
  }

  void fail_sample(std::size_t index, const std::string& error) {
    waiting_[index].sample.error = error;
    waiting_[index].task.reset();
  }

  void throw_first_failure() const {
    for (std::size_t index = 0; order_.stack && !order_.stack->skips_failed && index < waiting_.size();
         ++index) {
      const std::string& error = waiting_[index].sample.error;
      if (!error.empty()) fail("{}: {}", order_.stack->label_of(index), error);
    }
  }

  /// Keeps the batch's failed samples from being run again, and from counting for the padding.
  bool failures_change_others(const MadeBatch& batch) {
    const std::optional<Shape> padding_before = padded_shape_of(shapes_);
    bool has_new_failure = false;
    for (const Outcome& outcome : batch.outcomes) {
      if (outcome.error.empty()) continue;
      has_new_failure |= waiting_[outcome.index].sample.error.empty();
      fail_sample(outcome.index, outcome.error);
      if (!shapes_.empty()) shapes_[outcome.index].clear();
    }
    throw_first_failure();
    return padded_shape_of(shapes_) != padding_before ||
           (has_new_failure && order_.stack && recipe_.layout.numbered_array);
  }

  /// Returns none if a stop was requested.
  std::optional<MadeBatch> try_batch() {
    const Allocator from_pool = [this](const Tensor& tensor) { return maker_.allocate(tensor.bytes); };
    std::optional<BatchSink> sink;
    std::vector<std::span<const Array>> plans;
    while (!sink) {
      plan_waiting();
      if (pipeline_.options.should_stop()) return std::nullopt;
      throw_first_failure();
      plans = plans_of_batch();
      try {
        sink.emplace(plans, maker_.device(), order_.allocator ? order_.allocator : from_pool);
      } catch (...) {
        if (!fail_damaged_largest(plans.size())) throw;
        plan_padding();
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
    std::vector<Shape> shapes = planned_shapes(count, sample_getter(), recipe_, trials);
    const auto failures = drop_failing_largest(shapes, sample_getter(), recipe_, trials);
    for (const auto& [index, error] : failures) fail_sample(index, error);
    return !failures.empty();
  }

  void plan_waiting() {
    planning_ = pipeline_.planning_for(waiting_.size());
    planning_.needs_shapes = true;
    planning_.padded_shape = padded_shape_of(shapes_);
    const auto failures = pipeline_.plan_each(waiting_.size(), [&](std::size_t index) {
      WaitingSample& next = waiting_[index];
      // An older plan may be for another padding.
      if (recipe_.layout.pads_rows) next.task.reset();
      if (!next.task && next.sample.error.empty()) next.task = recipe_.plan(next.sample, planning_);
    });
    for (const auto& [index, error] : failures) fail_sample(index, error);
  }

  /// The planned arrays of the waiting samples, up to the first whose rows have another shape.
  [[nodiscard]] std::vector<std::span<const Array>> plans_of_batch() {
    std::vector<std::span<const Array>> plans;
    std::optional<std::size_t> model;
    for (const WaitingSample& next : waiting_) {
      const std::span<const Array> arrays =
          next.task ? std::span(next.task->result.arrays) : std::span<Array>();
      if (has_rows(arrays) && !model) model = plans.size();
      if (has_rows(arrays) && *model != plans.size() &&
          !std::ranges::equal(arrays, plans[*model], {}, row_shape_of, row_shape_of)) {
        if (!order_.stack) break;
        refuse_to_stack(*model, plans.size());
      }
      plans.push_back(arrays);
    }
    return plans;
  }

  [[noreturn]] void refuse_to_stack(std::size_t first, std::size_t second) const {
    const auto [of_first, of_second] =
        std::ranges::mismatch(waiting_[first].task->result.arrays, waiting_[second].task->result.arrays, {},
                              row_shape_of, row_shape_of);
    fail<SettingError>("{} gives {} and {} gives {}, which cannot be stacked; {}",
                       order_.stack->label_of(first), shape_text(row_shape_of(*of_first)),
                       order_.stack->label_of(second), shape_text(row_shape_of(*of_second)),
                       recipe_.layout.stacking_advice);
  }

  void run(std::size_t count, BatchSink& sink) {
    std::vector<Sample> samples;
    std::vector<Shape> room_shapes;
    std::vector<std::int32_t> numbers;
    std::int32_t next_number = 0;
    for (const WaitingSample& next : waiting_.first(count)) {
      samples.push_back(next.sample);
      room_shapes.push_back(next.task ? next.task->result.arrays.front().info.shape : Shape());
      numbers.push_back(next_number);
      if (next.task || !order_.stack) ++next_number;
    }
    const auto take_task = [&](std::size_t index, const Sample& sample) {
      // A sample that lacked memory is planned again, and must still fit its room.
      std::unique_ptr<Task> task =
          waiting_[index].task ? std::move(waiting_[index].task) : recipe_.plan(sample, planning_);
      require(task->result.arrays.front().info.shape == room_shapes[index], "it changed during the run");
      task->room = sink.room_of(index);
      task->room.sample_number = numbers[index];
      return task;
    };
    const std::unique_ptr<Source> source = list_source(std::move(samples));
    pipeline_.run(
        {.source = *source, .plan = take_task, .sink = sink, .fixed_chunk_samples = chunk_samples(count)});
  }

  /// On the CPU, single samples keep every thread busy to the end. Calls into CUDA take a lock that all
  /// threads share, so for a GPU the chunks are as large as the loading that is left allows.
  [[nodiscard]] std::size_t chunk_samples(std::size_t count) const {
    if (!is_on_gpu()) return 1;
    const std::size_t to_load = std::ranges::count_if(waiting_.first(count), [](const WaitingSample& next) {
      return next.task && !next.task->is_nearly_loaded();
    });
    const std::size_t busy_threads = std::clamp<std::size_t>(to_load, 1, pipeline_.options.threads);
    return std::min(ceil_div(count, busy_threads), Schedule::kMaxChunkSamples);
  }

  void close_gaps(const BatchSink& sink) {
    if (!is_on_gpu()) return sink.close_gaps(nullptr);
    maker_.on_gpu_thread(
        [&](GpuLanes& gpu) { gpu.with_lane([&](GpuBatch& batch) { sink.close_gaps(&batch.workspace); }); });
  }

  [[nodiscard]] bool is_on_gpu() const { return maker_.device().memory == Memory::device; }

  BatchMaker& maker_;
  Pipeline& pipeline_;
  const BatchOrder& order_;
  const Recipe& recipe_;
  std::span<WaitingSample> waiting_;
  std::vector<Shape> shapes_;  // Of each sample before it is padded. There are none unless the recipe pads.
  Planning planning_;
};

}  // namespace

PipelineOptions embedded_pipeline_options(int threads, std::uint64_t memory) {
  // Each thread reserves a stack and an arena of malloc, and a library may not limit the number of arenas.
  constexpr std::uint64_t kThreadBytes = std::uint64_t{8 + 64} << 20;
  return {.threads = threads_that_fit(threads != 0 ? threads : usable_cores(), kThreadBytes),
          .memory = memory != 0 ? memory : default_memory_budget()};
}

BatchMaker::BatchMaker(Device device, PipelineOptions options)
    : device_(device),
      devices_(choice_of(device), false),
      pipeline_(std::move(options), devices_),
      pool_(std::make_shared<TensorPool>(device.memory)) {
  devices_.wait_for_gpu();
}

BatchMaker::~BatchMaker() {
  if (device_.memory == Memory::host) return;
  try {
    on_gpu_thread([this](GpuLanes& gpu) {
      gpu.close();
      pool_.reset();
    });
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // After a fault of the GPU, the lanes' own destructors free what they still can.
  }
}

std::optional<MadeBatch> BatchMaker::make(const BatchOrder& order) {
  const ProfilerRange range("make a batch");
  return order.samples.empty() ? MadeBatch() : BatchSteps(*this, order).make();
}

std::shared_ptr<void> BatchMaker::allocate(std::size_t bytes) {
  if (device_.memory == Memory::host) return pool_->take(bytes);
  std::shared_ptr<void> memory;
  on_gpu_thread([&](GpuLanes& /*gpu*/) { memory = pool_->take(bytes); });
  return memory;
}

Tensor BatchMaker::tensor_of(const Array& array) {
  Tensor tensor{array.info.name, array.info.element, array.info.shape, array.info.bytes(), device_};
  if (tensor.bytes == 0) return tensor;
  tensor.data = allocate(tensor.bytes);
  if (device_.memory == Memory::host) {
    std::memcpy(tensor.data.get(), array.data.data(), tensor.bytes);
    return tensor;
  }
  on_gpu_thread([&](GpuLanes& gpu) {
    gpu.with_lane([&](GpuBatch& batch) {
      batch.workspace.copy_to_device(tensor.data.get(), array.data.data(), tensor.bytes);
    });
  });
  return tensor;
}

void BatchMaker::on_gpu_thread(const std::function<void(GpuLanes&)>& body) {
  pipeline_.workers.for_each(1, [&](std::size_t /*index*/) {
    use_device(device_.index);
    body(*devices_.gpu());
  });
}

}  // namespace tensorprep
