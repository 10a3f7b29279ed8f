#pragma once

// The pipeline, driven one batch at a time: plan the batch's samples, allocate its tensors, and run one pass
// into them.

#include "lib/engine/batch_sink.hpp"
#include "lib/engine/pipeline.hpp"
#include "lib/engine/tensor_pool.hpp"

namespace tensorprep {

struct WaitingSample {
  Sample sample;
  std::unique_ptr<Task> task;  ///< Null until it is planned, and again once it has been run.
};

/// Makes a batch hold what the command line's stack would: all of its samples, with only those that succeed
/// numbered.
struct StackRules {
  std::function<std::string(std::size_t sample)> label_of;
  bool skips_failed = false;  ///< Otherwise a sample that fails is thrown as an InputError.
};

struct BatchOrder {
  const Recipe& recipe;
  std::span<WaitingSample> samples;
  Allocator allocator;  ///< As in `EngineOptions`.
  std::optional<StackRules> stack;
};

/// For a library within another program. `threads` and `memory` are as in `EngineOptions`.
PipelineOptions embedded_pipeline_options(int threads, std::uint64_t memory);

/// It keeps threads, GPU lanes and idle memory from one batch to the next, whatever their recipes. One thread
/// uses it at a time.
class BatchMaker {
 public:
  /// @throws DeviceError if the GPU cannot be used.
  BatchMaker(Device device, PipelineOptions options);
  ~BatchMaker();
  BatchMaker(const BatchMaker&) = delete;
  BatchMaker& operator=(const BatchMaker&) = delete;

  /// The batch has the first samples, up to one whose rows have another shape. There is none if a stop was
  /// requested. After an exception the same samples can be given again.
  std::optional<MadeBatch> make(const BatchOrder& order);

  /// Memory on the device, from the pool.
  std::shared_ptr<void> allocate(std::size_t bytes);

  /// A copy of the array on the device.
  Tensor tensor_of(const Array& array);

  /// Calls `body` with the GPU current, and not on this thread, whose current GPU is the caller's business.
  void on_gpu_thread(const std::function<void(GpuLanes&)>& body);

  [[nodiscard]] Device device() const { return device_; }
  Pipeline& pipeline() { return pipeline_; }

 private:
  Device device_;
  DevicePicker devices_;
  Pipeline pipeline_;
  std::shared_ptr<TensorPool> pool_;
};

}  // namespace tensorprep
