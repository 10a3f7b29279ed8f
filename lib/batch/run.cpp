#include "lib/batch/run.hpp"

#include <algorithm>

#include "kernels/runtime/device.hpp"
#include "lib/batch/manifest.hpp"
#include "lib/batch/signals.hpp"
#include "lib/common/parallel.hpp"
#include "lib/io/tensor/tensor_writer.hpp"

namespace tensorprep {
namespace {

/// Runs are bound by decoding and writing, both on the CPU, so a GPU's start-up and copies gain nothing.
std::optional<int> choose_gpu(const RunOptions& options) {
  if (options.device.kind != DeviceChoice::Kind::cuda) return std::nullopt;
  use_device(options.device.index);
  return options.dry_run ? std::nullopt : std::optional(options.device.index);
}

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
                   std::string header, RunObserver& observer) {
  check_output_names(job, destination, options);
  const std::optional<int> gpu = choose_gpu(options);
  RunSummary summary{.device = gpu ? fmt::format("cuda:{} ({})", *gpu, device_name(*gpu)) : "cpu",
                     .threads = thread_count()};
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

  const OutputContext context{job, options, destination, header, range};
  const std::unique_ptr<Output> output =
      destination.is_folder ? make_folder_output(context) : make_stack_output(context);
  catch_write_signals();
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
      run_pipeline({job, options, *output, range, summary.threads, gpu, stop_at_failure, on_commit});
  summary.complete = committed == range.size();
  summary.written = output->finish(summary.complete);
  if (options.dry_run) {
    for (const auto& [path, bytes] : output->planned_files()) observer.planned_file(path, bytes);
  }
  return summary;
}

}  // namespace tensorprep
