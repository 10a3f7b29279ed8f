#include "app/reporter.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "app/console.hpp"
#include "app/signals.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr double kSecondsBetweenDraws = 0.1;

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(seconds));
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

Reporter::Reporter(const RunOptions& options, bool quiet)
    : options_(options),
      quiet_(quiet),
      shows_progress_(!quiet && !options.dry_run && !options.json && ::isatty(STDERR_FILENO) != 0) {}

void Reporter::remark(const Warning& remark) {
  require(!options_.strict || remark.is_hint, "{} (a failure under --strict)", remark.text);
  if (!quiet_) warnings_.add(remark);
}

void Reporter::start(const std::string& header, std::optional<std::size_t> items,
                     const Destination& destination) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe becomes an error of the write that meets it.
  // Standard output leaves nothing to tidy up, and a write to it may wait for ever.
  if (destination.path != kStandardOutput) catch_stop_signals();
  warnings_.finish();
  total_ = items;
  started_ = drawn_ = Clock::now();
  if (options_.json) print_output(header + '\n');
}

void Reporter::item(const Item& item, const Outcome& outcome) {
  ++seen_;
  resumed_ += outcome.resumed ? 1 : 0;
  if (!outcome.error.empty()) {
    say(fmt::format("{}: {}", item.label(), outcome.error));
  } else if (!quiet_) {
    for (const Warning& warning : outcome.result.warnings) warnings_.add(warning, item.label());
  }
  if (options_.json && !outcome.receipt.record.empty()) print_output(outcome.receipt.record + '\n');
  if (options_.dry_run) {
    for (const auto& [path, bytes] : outcome.receipt.written) planned_file(path, bytes);
  }
  if (shows_progress_ && seconds_since(drawn_) >= kSecondsBetweenDraws) draw_progress();
}

void Reporter::planned_file(const std::string& path, std::uint64_t bytes) {
  planned_bytes_ += bytes;
  if (!options_.json) print_output(fmt::format("{}\t{}\n", bytes, printable(path)));
}

bool Reporter::should_stop() const { return stop_signal() != 0; }

void Reporter::summarise(const RunSummary& summary) {
  const Destination& destination = summary.destination;
  erase_progress();
  // One bad input has had its one line.
  if (quiet_ || (total_.value_or(seen_) == 1 && summary.failed == 1)) return;
  warnings_.finish();
  const std::string place = destination.path == kStandardOutput ? "standard output" : destination.path;
  std::string line = fmt::format("{} written to {} in {:.2f} s", counted(summary.done, summary.noun), place,
                                 seconds_since(created_));
  if (options_.dry_run)
    line = fmt::format("{} would take {} in {}", counted(summary.done, summary.noun),
                       byte_size_text(static_cast<double>(planned_bytes_)), place);
  if (!summary.written)
    line = fmt::format("{} is {}", place, destination.path == kStandardOutput ? "incomplete" : "not written");
  if (const std::string totals = summary.totals.describe();
      !totals.empty() && summary.written && summary.done != 0)
    line += ", " + totals;
  if (summary.resumed != 0) line += fmt::format(", {} done before", summary.resumed);
  if (summary.failed != 0) line += fmt::format(", {} failed", summary.failed);
  if (!summary.complete) {
    line += stop_signal() != 0 ? "; interrupted" : "; stopped";
    const std::size_t finished = summary.done + summary.resumed + summary.failed;
    if (total_ && finished != total_) line += fmt::format(" with {} left", *total_ - finished);
    if (total_ && destination.is_folder && !options_.dry_run) line += ", which --resume does";
  } else if (!summary.written && summary.done != 0) {
    line += "; --skip-failed stacks the rest";
  }
  say(line);
}

void Reporter::print_stats(const std::string& device, const RunSummary& summary) const {
  const StageTimes& times = summary.times;
  print_message(fmt::format("device {}, {}", device, counted(options_.threads, "thread")));
  if (const std::string line = summary.totals.describe_jpeg_routes(); !line.empty()) print_message(line);
  print_message(
      fmt::format("set-up {:.3f} s, then {:.3f} s; summed over threads: read {:.3f} s, run {:.3f} "
                  "s, write {:.3f} s",
                  std::chrono::duration<double>(started_ - created_).count(), seconds_since(started_),
                  times.read, times.run, times.write));
}

void Reporter::say(const std::string& text) {
  erase_progress();
  print_message(text);
}

void Reporter::draw_progress() {
  constexpr std::size_t kBarWidth = 24;
  drawn_ = Clock::now();
  const double rate = static_cast<double>(seen_ - resumed_) / seconds_since(started_);
  std::string line = fmt::format("\r{}  {:.0f}/s\x1b[K", seen_, rate);
  if (const std::size_t total = total_.value_or(0); total != 0) {
    line = fmt::format("\r[{:<{}}] {}/{}  {:.0f}/s  {} left\x1b[K",
                       std::string(kBarWidth * seen_ / total, '#'), kBarWidth, seen_, total, rate,
                       rate > 0 ? clock_text(static_cast<double>(total - seen_) / rate) : "?");
  }
  std::fputs(line.c_str(), stderr);
  progress_on_screen_ = true;
}

void Reporter::erase_progress() {
  if (std::exchange(progress_on_screen_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace tensorprep
