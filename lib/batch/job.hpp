#pragma once

// What the pipeline needs of a job. Everything else about a run is the same for all four.

#include <array>
#include <memory>
#include <utility>

#include "kernels/runtime/download_ring.hpp"
#include "lib/batch/input_stamp.hpp"
#include "lib/codecs/tensor/array.hpp"
#include "lib/common/warnings.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

/// One unit of work, with one record in the manifest.
struct Item {
  std::string input;
  std::string name;   ///< Of its output below a folder, without the output's extension.
  std::string image;  ///< For masks: which of the input's images.
  std::string fault;  ///< Why it is known to fail already.

  /// How messages name it.
  [[nodiscard]] std::string label() const { return image.empty() ? input : input + ": " + image; }
};

/// A file that a job encoded itself.
struct EncodedFile {
  std::string suffix;  ///< Follows the item's name.
  ArrayInfo info;
  std::string bytes;
};

/// Follows an item's name for its file `number`, from 1.
inline std::string numbered_suffix(std::size_t number) { return fmt::format("/{}.png", number); }

/// What a folder of masks says of its values.
constexpr const char* kLegendName = "classes.json";

/// Counts that are summed over the run, for the job to describe.
using Tally = std::array<std::int64_t, 3>;

struct Result {
  /// A stack's rows need not be in the order of its records; a job then gives the two separately.
  enum class Part { whole, record_only, rows_only };

  JsonObject facts;
  Warnings warnings;
  std::vector<Array> arrays;
  std::vector<EncodedFile> files;
  std::string input_checksum;  ///< Of the file that was read, if the results go to a folder.
  Tally tally{};
  Part part = Part::whole;
};

/// Seconds that a task's steps took on the CPU.
struct TaskTimes {
  double load = 0;
  double run = 0;
};

/// An item on its way: `load`, then `run` or the job's `run_on_gpu`. Each may throw Error.
class Task {
 public:
  virtual ~Task() = default;

  /// Roughly the most memory that it takes from `load` on.
  [[nodiscard]] virtual std::uint64_t memory() const = 0;

  /// Does what only the CPU can.
  virtual void load() = 0;
  virtual void run() = 0;

  /// For a dry run, which needs the shapes of `result.arrays` but not their values.
  virtual void measure() {
    load();
    run();
  }

  /// After `run`: how many seconds of its thread the GPU would have spared, or if negative, cost.
  [[nodiscard]] virtual double gpu_saving(const TaskTimes& /*times*/) const { return -kGpuSecondsPerTask; }

  Result result;
  DownloadRing::Parts device_arrays;  ///< After `run_on_gpu`: the values of the first of `result.arrays`.
  bool needs_cpu = false;             ///< After `run_on_gpu`: the GPU left this one to `run`.

 protected:
  /// What handing a task to the GPU, and taking it back, costs its thread.
  static constexpr double kGpuSecondsPerTask = 1e-4;
};

/// Loaded tasks, and what one thread has there.
struct GpuBatch {
  std::span<Task* const> tasks;
  Workspace& workspace;
  DownloadRing& ring;

  /// Waits for a few values.
  template <class T>
  [[nodiscard]] std::vector<T> download(std::span<const T> values) const {
    std::vector<T> copy(values.size());
    const DownloadRing::Parts parts{std::as_bytes(values)};
    ring.fetch({&parts, 1}, workspace.stream(), [&](std::size_t /*index*/, const DownloadRing::Parts& host) {
      std::copy(host[0].begin(), host[0].end(), reinterpret_cast<std::byte*>(copy.data()));
    });
    return copy;
  }
};

class Job {
 public:
  struct Traits {
    std::string noun;                 ///< What an item is, such as "image".
    std::vector<std::string> arrays;  ///< The names of each result's arrays.
    bool numbers_files = false;       ///< A result is any number of PNG files, not one.
    std::string stacking_advice;      ///< What would give results the same shape.
    JsonObject derived_settings;      ///< What shapes the outputs besides the flags.
    std::vector<std::pair<std::string, std::string>> folder_files;  ///< Names and contents.
  };

  virtual ~Job() = default;

  /// Reads no more than it takes to know the task's memory. Called on any thread.
  [[nodiscard]] virtual std::unique_ptr<Task> open(std::size_t index) const = 0;

  /// Gives tasks the results that their `run` would, though values may stay in `device_arrays`.
  /// After a DeviceMemoryError their results are put back, and they are run again, here or on the CPU.
  virtual void run_on_gpu(const GpuBatch& batch) const = 0;

  /// Changes whenever the item's input does.
  [[nodiscard]] virtual InputStamp stamp(std::size_t index) const {
    return InputStamp::of_file(items[index].input);
  }

  /// The end of the message about two items whose outputs would share a name: what would tell them apart.
  [[nodiscard]] virtual std::string naming_advice(std::size_t /*first*/, std::size_t /*second*/) const {
    return {};
  }

  virtual void place_in_stack(Result& /*result*/, std::size_t /*row*/) const {}
  [[nodiscard]] virtual std::string describe_tally(Tally /*tally*/) const { return {}; }
  [[nodiscard]] virtual std::string describe_for_stats(Tally /*tally*/) const { return {}; }

  std::vector<Item> items;
  Traits traits;
  Warnings remarks;  ///< About the run as a whole.
};

}  // namespace tensorprep
