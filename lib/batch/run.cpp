#include "lib/batch/run.hpp"

#include <algorithm>
#include <csignal>

#include "lib/batch/manifest.hpp"
#include "lib/batch/signals.hpp"
#include "lib/common/parallel.hpp"
#include "lib/sinks/tensor_writer.hpp"

namespace tensorprep {
namespace {

void count(const Outcome& outcome, RunSummary& summary) {
  if (!outcome.error.empty()) {
    ++summary.failed;
  } else if (outcome.result.part != Result::Part::rows_only) {
    ++(outcome.resumed ? summary.resumed : summary.done);
  }
  for (std::size_t index = 0; index < summary.tally.size(); ++index)
    summary.tally[index] += outcome.result.tally[index];
}

}  // namespace

RunSummary run_job(const Job& job, const RunOptions& options, const Destination& destination,
                   std::string header, DevicePicker& devices, RunObserver& observer) {
  check_output_names(job, destination, options);
  for (const Warning& remark : job.remarks) observer.remark(remark);
  devices.wait_for_gpu();
  RunSummary summary{.threads = thread_count()};
  const ItemRange range = share_of(job.items.size(), options.shard.value_or(Shard{}));
  if (options.shard) header = with_shard(header, describe_shard(job.items, *options.shard));

  // With nothing that could succeed, the output is left alone.
  if (!job.items.empty() &&
      std::none_of(job.items.begin(), job.items.end(), [](const Item& item) { return item.fault.empty(); })) {
    observer.start(header, job.items.size());
    for (const Item& item : job.items)
      observer.item(item, {.error = item.fault, .record = failed_record(item, item.fault, {})});
    summary.failed = job.items.size();
    summary.complete = true;
    return summary;
  }

  const OutputContext context{job,    options, destination,
                              header, range,   [&](const Warning& remark) { observer.remark(remark); }};
  const std::unique_ptr<Output> output =
      destination.is_folder ? make_folder_output(context) : make_stack_output(context);
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe becomes an error of the write that meets it.
  // Standard output leaves nothing to tidy up, and a write to it may wait for ever.
  if (destination.path != kStandardOutput) catch_stop_signals();
  observer.start(header, range.size());
  std::size_t committed = 0;
  const auto on_commit = [&](const Outcome& outcome) {
    ++committed;
    count(outcome, summary);
    observer.item(job.items[outcome.index], outcome);
  };
  // Bytes on standard output cannot be taken back, so none may follow a missing row.
  const bool stop_at_failure =
      options.fail_fast || (destination.path == kStandardOutput && !options.skip_failed);
  summary.times =
      run_pipeline({job, options, *output, devices, range, summary.threads, stop_at_failure, on_commit});
  summary.complete = committed == range.size();
  summary.written = output->finish(summary.complete);
  if (options.dry_run) {
    for (const auto& [path, bytes] : output->planned_files()) observer.planned_file(path, bytes);
  }
  return summary;
}

}  // namespace tensorprep
