#include "lib/runs/run.hpp"

#include <algorithm>

#include "lib/sinks/output_guard.hpp"
#include "lib/sinks/shards.hpp"
#include "lib/sinks/stack_sink.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

std::unique_ptr<FileSink> Job::make_sink(const SinkContext& context, Pipeline& /*pipeline*/) {
  if (context.destination.is_folder) return make_folder_sink(context);
  return std::make_unique<StackSink>(context);
}

Run::Run(Job& job, std::string command, const RunOptions& options, RunObserver& observer)
    : job_(job),
      command_(std::move(command)),
      options_(options),
      observer_(observer),
      destination_(resolve_destination(options, job.output_defaults())),
      devices_(options.device, options.dry_run),
      pipeline_({.threads = options.threads,
                 .memory = options.memory,
                 .strict = options.strict,
                 .dry_run = options.dry_run,
                 .should_stop = [&observer] { return observer.should_stop(); },
                 .may_borrow_caller = true},
                devices_) {}

RunSummary Run::execute() {
  hint_of_idle_settings();
  work_ = job_.prepare(options_, destination_, pipeline_);
  const std::vector<Item>& items = work_.listing->items;
  check_output_names(*work_.listing, work_.recipe->layout, destination_, options_);
  for (const Warning& remark : work_.listing->remarks) observer_.remark(remark);
  devices_.wait_for_gpu();
  RunSummary summary{destination_, job_.noun()};
  if (!items.empty() && std::ranges::none_of(items, &std::string::empty, &Item::fault)) {
    report_only_faults(header(), summary);
  } else {
    process(header(), summary);
  }
  return summary;
}

void Run::hint_of_idle_settings() const {
  const bool names_outputs = destination_.is_folder || options_.output.value_or("") != destination_.path;
  const std::vector<IdleSettings> of_every_job{
      {"null", !options_.list, message("without `list`")},
      {"root", !destination_.is_folder, "unless the output is a folder"},
      {"keep-extension", !names_outputs, "when OUTPUT names the file"},
      {"skip-failed", destination_.is_folder, "in a folder, where the other inputs always go on"}};
  Warnings hints;
  for (const std::vector<IdleSettings>& rows :
       {of_every_job, job_.table().idle_settings(), job_.idle_settings(destination_)}) {
    for (const IdleSettings& row : rows) {
      for (const std::string_view name : split_words(row.names)) {
        if (row.are_idle && job_.table().chosen.contains(name))
          hint(hints, "{} has no effect {}", spelled_setting(name), row.reason);
      }
    }
  }
  for (const Warning& idle : hints) observer_.remark(idle);
}

std::string Run::header() const {
  JsonObject recorded;
  for (const auto& [name, value] : recorded_settings(job_.table().groups)) recorded.add(name, value);
  recorded.add("format", name_of(format_names(), destination_.format)).add_all(work_.derived_settings);
  const std::string line = manifest_header(command_, recorded.json());
  return options_.shard ? with_shard(line, describe_shard(work_.listing->items, *options_.shard)) : line;
}

/// With nothing that could succeed, the output is left alone.
void Run::report_only_faults(const std::string& header, RunSummary& summary) const {
  const std::vector<Item>& items = work_.listing->items;
  observer_.start(header, items.size(), destination_);
  for (const Item& item : items)
    observer_.item(item, {.error = item.fault, .receipt = {.record = failed_record(item, item.fault, {})}});
  summary.failed = items.size();
  summary.complete = true;
}

void Run::process(const std::string& header, RunSummary& summary) {
  Listing& listing = *work_.listing;
  const ItemRange range = share_of(listing.items.size(), options_.shard.value_or(Shard{}));
  const std::unique_ptr<FileSink> sink = job_.make_sink(
      {listing, work_.recipe->layout, options_, destination_, header, range,
       std::bind_front(&RunObserver::remark, &observer_), std::bind_front(&Job::was_corrected, &job_)},
      pipeline_);
  observer_.start(header, range.size(), destination_);

  Planning planning = pipeline_.planning_for(options_.threads);
  planning.may_defer_values = destination_.is_folder;
  planning.padded_shape = work_.padded_shape;
  ListingSource source(listing, range);
  pipeline_.run({.source = source,
                 .plan = [&](std::size_t /*index*/,
                             const Sample& sample) { return work_.recipe->plan(sample, planning); },
                 .sink = *sink,
                 .first_index = range.begin,
                 // Bytes on standard output cannot be taken back, so none may follow a missing row.
                 .stop_at_failure =
                     options_.fail_fast || (destination_.path == kStandardOutput && !options_.skip_failed),
                 .after_commit =
                     [&](const Outcome& outcome) {
                       std::size_t& succeeded = outcome.resumed ? summary.resumed : summary.done;
                       ++(outcome.error.empty() ? succeeded : summary.failed);
                       summary.totals.add(outcome.result);
                       observer_.item(listing.items[outcome.index], outcome);
                     }});
  summary.complete = summary.done + summary.resumed + summary.failed == range.size();
  summary.written = sink->finish(summary.complete);
  if (!summary.written && observer_.should_stop()) summary.complete = false;
  summary.times = pipeline_.times;
  if (!options_.dry_run) return;
  for (const auto& [path, bytes] : sink->planned_files()) observer_.planned_file(path, bytes);
}

}  // namespace tensorprep
