#pragma once

// A whole run from files to files, as the command line makes it.

#include "lib/runs/job.hpp"
#include "lib/runs/totals.hpp"

namespace tensorprep {

struct RunOptions : OutputOptions {
  DeviceChoice device;
  int threads = 1;
  std::uint64_t memory = 0;  ///< The budget for data in flight, in bytes.
  bool fail_fast = false;
};

struct RunSummary {
  Destination destination;
  std::string_view noun;
  std::size_t done = 0;
  std::size_t resumed = 0;
  std::size_t failed = 0;
  bool complete = false;  ///< The run was not stopped early.
  bool written = false;
  Totals totals;
  StageTimes times;
};

/// Is told of a run as it goes, by one thread at a time.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// About the run as a whole: before it starts, or before it ends. @throws Error to refuse the run.
  virtual void remark(const Warning& remark) = 0;
  /// `header` is the manifest's first line. From here on, there may be files that a sudden end would leave
  /// behind. The number of items is not known where an input is taken apart as the run goes.
  virtual void start(const std::string& header, std::optional<std::size_t> items,
                     const Destination& destination) = 0;
  virtual void item(const Item& item, const Outcome& outcome) = 0;
  virtual void planned_file(const std::string& path, std::uint64_t bytes) = 0;

  /// This one is asked on any thread.
  [[nodiscard]] virtual bool should_stop() const = 0;
};

/// It holds the run's threads, items and GPU memory, so that a program which is about to end need not free
/// them.
class Run {
 public:
  /// The job's settings are settled. `command` is its name in the manifest. @throws SettingError
  Run(Job& job, std::string command, const RunOptions& options, RunObserver& observer);

  /// @throws SettingError before anything is written; SystemError if the run cannot go on.
  RunSummary execute();

  /// Such as "cpu", with the share of each device if both worked.
  [[nodiscard]] std::string describe_devices() { return devices_.describe(); }

 private:
  [[nodiscard]] std::vector<IdleSettings> idle_in_every_job() const;
  void report_idle_settings(std::span<const IdleSettings> rows) const;
  void pass_on_remarks() const;
  [[nodiscard]] std::string header() const;
  void report_only_faults(const std::string& header, RunSummary& summary) const;
  void process(const std::string& header, RunSummary& summary);

  Job& job_;
  std::string command_;
  const RunOptions& options_;
  RunObserver& observer_;
  Destination destination_;
  DevicePicker devices_;
  Pipeline pipeline_;
  Work work_;
};

}  // namespace tensorprep
