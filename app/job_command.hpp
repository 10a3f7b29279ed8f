#pragma once

#include "app/flag_kinds.hpp"
#include "lib/batch/destination.hpp"

namespace tensorprep {

/// Flags that have no effect in some runs. Release 1.0 accepted them there, so they get a hint and no error.
struct IdleFlags {
  std::string_view names;  ///< With spaces between.
  bool are_idle;
  std::string_view reason;  ///< Follows "has no effect".
};

/// What the four jobs' commands share: their operands, the options of a run, and the run itself.
class JobCommand : public Command {
 public:
  int run(const std::vector<std::string>& operands) final;

 protected:
  /// Called last by each constructor, so that a job's own flags come first in its help.
  void add_run_flags();

  /// Completes the settings once every flag is applied. @throws Error if they contradict each other.
  virtual void settle() = 0;
  [[nodiscard]] virtual OutputDefaults output_defaults() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Job> make_job(const Destination& destination) = 0;
  [[nodiscard]] virtual std::vector<IdleFlags> idle_flags(const Destination& destination) const = 0;

  /// About the settings; printed before the run.
  Warnings& warnings() { return warnings_; }
  RunOptions& options() { return options_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }

 private:
  void take_operands(const std::vector<std::string>& operands);
  [[nodiscard]] Warnings hints_of_idle_flags(const Destination& destination) const;

  RunOptions options_;
  Warnings warnings_;
  bool print_config_ = false;
  bool quiet_ = false;
  bool stats_ = false;
};

Flag max_pixels_flag(std::int64_t& target);

}  // namespace tensorprep
