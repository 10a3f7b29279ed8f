#pragma once

#include <chrono>

#include "app/warning_printer.hpp"
#include "lib/runs/run.hpp"

namespace tensorprep {

/// Everything that a run says: errors, warnings, the progress bar and the summary, and on standard output
/// the manifest or a dry run's list.
class Reporter : public RunObserver {
 public:
  Reporter(const RunOptions& options, bool quiet);
  ~Reporter() override { erase_progress(); }
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;

  void remark(const Warning& remark) override;
  void start(const std::string& header, std::optional<std::size_t> items,
             const Destination& destination) override;
  void item(const Item& item, const Outcome& outcome) override;
  void planned_file(const std::string& path, std::uint64_t bytes) override;

  [[nodiscard]] bool should_stop() const override;

  void summarise(const RunSummary& summary);
  void print_stats(const std::string& device, const RunSummary& summary) const;

 private:
  using Clock = std::chrono::steady_clock;

  void say(const std::string& text);
  void draw_progress();
  void erase_progress();
  [[nodiscard]] static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  const RunOptions& options_;
  bool quiet_;
  bool shows_progress_;
  bool progress_on_screen_ = false;
  Clock::time_point created_ = Clock::now();
  Clock::time_point started_ = created_;
  Clock::time_point drawn_ = created_;
  std::optional<std::size_t> total_;
  std::size_t seen_ = 0;
  std::size_t resumed_ = 0;
  std::uint64_t planned_bytes_ = 0;
  WarningPrinter warnings_{[this](const std::string& line) { say(line); }};
};

}  // namespace tensorprep
