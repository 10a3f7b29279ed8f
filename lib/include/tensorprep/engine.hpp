#pragma once

// Encoded samples in, batches of tensors out, on the CPU or a GPU and with the same bytes on both.

#include <stop_token>

#include "tensorprep/recipe.hpp"
#include "tensorprep/sample.hpp"
#include "tensorprep/tensor.hpp"

namespace tensorprep {

/// What became of one sample.
struct SampleResult {
  std::string key;
  std::string error;  ///< Why it failed, or empty. A sample that failed has no rows.
  std::vector<std::string> warnings;
  std::int64_t first_row = 0;  ///< Its share of the first axis of the first tensor.
  std::int64_t rows = 0;
  Facts facts;
  /// Its rows in each tensor. They differ where a picture has many patches or tiles, but one size.
  std::vector<std::int64_t> tensor_rows;
};

struct Batch {
  /// They are complete, on the GPU too. There are none if no sample succeeded. The first column of a cloud's
  /// "coords" is its index in `samples`.
  std::vector<Tensor> tensors;
  std::vector<SampleResult> samples;
};

struct EngineOptions {
  Device device = {};           ///< Where the work runs and the tensors lie.
  std::size_t batch_size = 32;  ///< In samples, failed ones included.
  int threads = 0;              ///< 0 for the cores that the process may use.
  /// The bytes of host memory for samples that are being read and decoded. The tensors do not count. 0 means
  /// 2 GiB, or less if the process or its container is limited.
  std::uint64_t memory = 0;
  /// It is called on the thread that calls `next`, for each tensor, and before the samples are decoded.
  /// So it is asked for as many rows as there could be, and the tensor may end up with fewer. Without it, the
  /// engine allocates, and keeps up to 512 MiB that its tensors have given back for later batches.
  Allocator allocator = nullptr;
  // NOLINTNEXTLINE(readability-redundant-member-init): so a caller may leave it out without a warning.
  std::stop_token stop = {};
};

/// An engine has its own threads, streams and scratch memory, and leaves the calling thread's current GPU as
/// it is. Any number can work at once. One thread uses an engine at a time.
class Engine {
 public:
  /// @throws SettingError if an option is out of range; DeviceError if the GPU cannot be used.
  Engine(std::unique_ptr<Source> source, std::shared_ptr<const Recipe> recipe, EngineOptions options = {});
  ~Engine();
  Engine(Engine&& other) noexcept;
  Engine& operator=(Engine&& other) noexcept;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Makes the next batch, in the source's order, and waits for it. A batch is short at the end of the
  /// source, and before a sample whose header gives its rows another shape. There is none after the last, or
  /// once `stop` has been requested.
  /// @throws DeviceError if the GPU fails, and whatever the source or the allocator throws. No sample is lost
  /// by that: the next call tries the same ones again.
  std::optional<Batch> next();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tensorprep
