#pragma once

// Read, run and write on every thread at once. With a GPU, one thread's copies and kernels overlap
// the others' decoding and writing.

#include <functional>

#include "lib/batch/device_picker.hpp"
#include "lib/batch/output.hpp"

namespace tensorprep {

/// Seconds, summed over threads.
struct StageTimes {
  double read = 0;
  double run = 0;
  double write = 0;

  [[nodiscard]] double total() const { return read + run + write; }
};

struct PipelineSetup {
  const Job& job;
  const RunOptions& options;
  Output& output;
  DevicePicker& devices;
  ItemRange range;
  int threads = 1;
  bool stop_at_failure = false;
  std::function<void(const Outcome&)> on_commit;  ///< Called in order, one at a time.
};

/// Stops early, having committed what was finished, on a signal or, if asked, a failed item.
/// @throws SystemError or SettingError if the run cannot go on.
StageTimes run_pipeline(const PipelineSetup& setup);

}  // namespace tensorprep
