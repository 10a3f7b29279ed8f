#pragma once

// What the engine needs of a recipe. To users, who have only tensorprep/recipe.hpp, a recipe is opaque.

#include <any>

#include "kernels/runtime/download_ring.hpp"
#include "lib/recipes/result.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// It goes up with each release that corrects a result. A folder stores it, so that a resumed run redoes what
/// has been corrected since. Release 1.0 stored none, which counts as 0.
constexpr int kArithmeticRevision = 1;

/// What the engine tells a recipe beside the sample.
struct Planning {
  /// A file up to this size may be read whole while it is planned. Of a larger one only the header is read,
  /// because its memory has not been reserved yet.
  std::uint64_t max_eager_bytes = 0;
  /// The sink takes an `Array::expand`, so a large array may stay in a compact form until it is written.
  bool may_defer_values = false;
  /// The caller allocates before the task runs, so the plan must give each array's shape, with the most rows
  /// it could have.
  bool needs_shapes = false;
  /// Under `ResultLayout::pads_rows`: the shape that the first array is padded to. Its first axis does not
  /// count.
  std::optional<Shape> padded_shape;
};

/// The caller's memory for one sample. A task may write there at once; the engine copies whatever it puts
/// elsewhere.
struct Room {
  std::vector<std::byte*> arrays;  ///< Empty if the caller has none.
  Memory memory = Memory::host;
  std::int32_t sample_number = 0;  ///< For `ResultLayout::numbered_array`.

  /// Null unless the array has room in that kind of memory.
  [[nodiscard]] std::byte* find(std::size_t array, Memory wanted) const {
    return arrays.empty() || memory != wanted ? nullptr : arrays[array];
  }
};

/// Seconds that a task's steps took on the CPU.
struct TaskTimes {
  double load = 0;
  double run = 0;
};

class GpuBatch;

/// A sample that has been planned. The engine reserves its `memory`, calls `load`, and then either `run` or
/// `join`. Each step throws InputError for a fault of the sample.
class Task {
 public:
  virtual ~Task() = default;

  /// Roughly the most host memory that it takes from `load` on.
  [[nodiscard]] virtual std::uint64_t memory() const = 0;

  /// Reads the sample, and does what only the CPU can.
  virtual void load() = 0;

  /// Whether planning has left the CPU next to nothing to do before a launch.
  [[nodiscard]] virtual bool is_nearly_loaded() const { return false; }

  /// Completes `result` on the CPU.
  virtual void run() = 0;

  /// Adds itself to a batch, whose launch gives it the result that `run` would, though values may stay in
  /// `device_arrays`. If the GPU runs out of memory, `result` is put back as `load` left it, and the task
  /// joins a smaller batch or is run.
  virtual void join(GpuBatch& batch) = 0;

  /// Is called after `run` or a launch, and before the result is stored. Unless the task has `room`, the
  /// values are on the host by then.
  virtual void complete() {}

  /// Replaces `load` and `run` in a dry run, which needs the shapes of `result.arrays` but not their values.
  virtual void measure() {
    load();
    run();
  }

  /// After `run`: how many seconds of its thread the GPU would have spared, or if negative, cost.
  [[nodiscard]] virtual double gpu_saving(const TaskTimes& /*times*/) const { return -kGpuSecondsPerTask; }

  Room room;
  Result result;
  DownloadRing::Parts device_arrays;  ///< After a launch: the values of the first few of `result.arrays`.
  bool needs_cpu = false;  ///< After a launch: the GPU has declined this task, and left it to `run`.

 protected:
  /// What handing a task to the GPU, and taking it back, costs its thread.
  static constexpr double kGpuSecondsPerTask = 1e-4;
};

/// Loaded tasks of one recipe that go to the GPU together, and what their thread has there.
class GpuBatch {
 public:
  GpuBatch(Workspace& lane_workspace, DownloadRing& lane_ring) : workspace(lane_workspace), ring(lane_ring) {}

  /// `launch` will call `Kind::run_on_gpu(tasks, batch)` once, with all the tasks that were added.
  template <class Kind>
  void add(Kind& task) {
    if (!tasks_.has_value())
      launch_ = [this, &all = tasks_.emplace<std::vector<Kind*>>()] { Kind::run_on_gpu(all, *this); };
    std::any_cast<std::vector<Kind*>&>(tasks_).push_back(&task);
  }

  void launch() const { launch_(); }

  /// Copies a few values from the device, and waits for them.
  template <class T>
  [[nodiscard]] std::vector<T> download(std::span<const T> values) const {
    std::vector<T> copy(values.size());
    const DownloadRing::Parts parts{std::as_bytes(values)};
    ring.fetch({&parts, 1}, workspace.stream(), [&](std::size_t /*index*/, const DownloadRing::Parts& host) {
      std::copy(host[0].begin(), host[0].end(), reinterpret_cast<std::byte*>(copy.data()));
    });
    return copy;
  }

  Workspace& workspace;
  DownloadRing& ring;

 private:
  std::any tasks_;
  std::function<void()> launch_ = [] {};
};

/// It never changes, and knows neither where samples come from nor where results go.
class Recipe {
 public:
  virtual ~Recipe() = default;

  /// Reads as little as it takes to know the task's memory. It is called on any thread, and the task keeps
  /// what it needs of the sample. @throws InputError
  [[nodiscard]] virtual std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const = 0;

  ResultLayout layout;
  /// About its settings, for a client that has not seen their table. An engine adds them to each sample's.
  std::vector<std::string> warnings;
};

/// @throws InputError if the sample has no bytes.
inline std::shared_ptr<const Part> content_of(const Sample& sample) {
  require(sample.content != nullptr, "the sample has no content");
  return sample.content;
}

}  // namespace tensorprep
