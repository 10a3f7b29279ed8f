#pragma once

#include "lib/batch/pipeline.hpp"

namespace tensorprep {

struct RunSummary {
  std::size_t done = 0;
  std::size_t resumed = 0;
  std::size_t failed = 0;
  bool complete = false;  ///< No item was left untried.
  bool written = false;
  Tally tally{};
  int threads = 0;
  StageTimes times;
};

/// Is told of a run as it goes, by one thread at a time.
class RunObserver {
 public:
  virtual ~RunObserver() = default;
  /// About the run as a whole, before it starts. @throws Error to refuse the run.
  virtual void remark(const Warning& remark) = 0;
  virtual void start(const std::string& header, std::size_t items) = 0;
  virtual void item(const Item& item, const Outcome& outcome) = 0;
  virtual void planned_file(const std::string& path, std::uint64_t bytes) = 0;
};

/// `header` is the manifest's first line.
/// @throws SettingError before anything is written; SystemError if the run cannot go on.
RunSummary run_job(const Job& job, const RunOptions& options, const Destination& destination,
                   std::string header, DevicePicker& devices, RunObserver& observer);

}  // namespace tensorprep
