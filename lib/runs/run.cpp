#include "lib/runs/run.hpp"

#include <algorithm>

#include "lib/sinks/output_guard.hpp"
#include "lib/sinks/shards.hpp"
#include "lib/sinks/stack_sink.hpp"

namespace tensorprep {
namespace {

/// A single archive needs only enough waiting results to keep its writer busy. Numbered ones are written side
/// by side only as far as the waiting results reach.
std::uint64_t max_unwritten_bytes(const Destination& destination, std::uint64_t budget) {
  if (!destination.is_archive) return 0;
  return budget / (destination.is_folder ? 2 : 16);
}

}  // namespace

std::unique_ptr<FileSink> Job::make_sink(const SinkContext& context, Pipeline& /*pipeline*/) {
  const Destination& destination = context.destination;
  if (destination.is_archive)
    return destination.is_folder ? make_pack_sink(context) : make_archive_sink(context);
  if (destination.is_folder) return make_folder_sink(context);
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
                 .memory = options.memory - max_unwritten_bytes(destination_, options.memory),
                 .strict = options.strict,
                 .dry_run = options.dry_run,
                 .should_stop = [&observer] { return observer.should_stop(); },
                 .may_borrow_caller = true},
                devices_) {}

RunSummary Run::execute() {
  report_idle_settings(idle_in_every_job());
  report_idle_settings(job_.table().idle_settings());
  work_ = job_.prepare(options_, destination_, pipeline_);
  report_idle_settings(job_.idle_settings(destination_));
  const std::vector<Item>& items = work_.listing->items;
  if (const auto pipe = std::ranges::find(items, Holds::frames, &Item::holds); pipe != items.end())
    require<SettingError>(!options_.resume && !options_.shard,
                          "`resume` and `shard` need inputs that can be read twice, and {} is a pipe",
                          pipe->input);
  check_output_names(*work_.listing, work_.recipe->layout, destination_, options_);
  pass_on_remarks();
  devices_.wait_for_gpu();
  RunSummary summary{destination_, job_.noun()};
  if (!items.empty() && !work_.listing->is_growing &&
      std::ranges::none_of(items, &std::string::empty, &Item::fault)) {
    report_only_faults(header(), summary);
  } else {
    process(header(), summary);
  }
  return summary;
}

std::vector<IdleSettings> Run::idle_in_every_job() const {
  const bool names_outputs =
      destination_.names_results() || options_.output.value_or("") != destination_.path;
  return {{"null", !options_.list, message("without `list`")},
          {"root", !destination_.names_results(), "unless the output is a folder or an archive"},
          {"keep-extension", !names_outputs, "when OUTPUT names the file"},
          {"skip-failed", destination_.names_results(),
           fmt::format("in {}, where the other inputs always go on",
                       destination_.is_folder ? "a folder" : "an archive")}};
}

void Run::report_idle_settings(std::span<const IdleSettings> rows) const {
  for (const Warning& idle : idle_hints(job_.table(), rows)) observer_.remark(idle);
}

void Run::pass_on_remarks() const {
  for (const Warning& remark : std::exchange(work_.listing->remarks, {})) observer_.remark(remark);
}

std::string Run::header() const {
  JsonObject recorded;
  for (const auto& [name, value] : recorded_settings(job_.table().groups)) recorded.add(name, value);
  recorded.add("format", name_of(format_names(), destination_.format)).add_all(work_.derived_settings);
  if (options_.pack != 0) recorded.add("pack", options_.pack);
  std::string line = manifest_header(command_, recorded.json());
  // A stack has no folder for its legend to lie in.
  if (const std::string& legend = work_.recipe->layout.legend;
      !legend.empty() && !destination_.names_results())
    line = with_legend(line, legend);
  return options_.shard
             ? with_shard(line, describe_shard(work_.listing->items, *options_.shard, options_.pack))
             : line;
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
  const ItemRange range = share_of(listing.items, options_.shard.value_or(Shard{}), options_.pack);
  Feed feed(listing, range, pipeline_.options.should_stop);
  const std::unique_ptr<FileSink> sink = job_.make_sink(
      {listing, feed, work_.recipe->layout, options_, destination_, header, range,
       std::bind_front(&RunObserver::remark, &observer_), std::bind_front(&Job::was_corrected, &job_),
       max_unwritten_bytes(destination_, options_.memory)},
      pipeline_);
  observer_.start(header, feed.remaining(), destination_);

  Planning planning = pipeline_.planning_for(options_.threads);
  // A stack's rows are written by one thread, which should not also expand those of other threads.
  planning.may_defer_values = destination_.names_results() || feed.remaining() == 1;
  planning.padded_shape = work_.padded_shape;
  pipeline_.run({.source = feed,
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
                       observer_.item(feed.at(outcome.index).item, outcome);
                       feed.release(outcome.index);
                     },
                 .live = {[&] { return feed.may_wait(); }, [&] { feed.interrupt(); }}});
  pass_on_remarks();
  for (const Warning& hint : devices_.hints()) observer_.remark(hint);
  summary.complete = feed.is_done();
  summary.written = sink->finish(summary.complete);
  summary.done -= sink->dropped();
  if (!summary.written && observer_.should_stop()) summary.complete = false;
  summary.times = pipeline_.times;
  if (!options_.dry_run) return;
  for (const auto& [path, bytes] : sink->planned_files()) observer_.planned_file(path, bytes);
}

}  // namespace tensorprep
