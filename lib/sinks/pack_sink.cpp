// A folder of numbered archives. The ledger has a line for each input, as in any folder. Beside it, each
// archive has a mark in `.tensorprep/` with its size and a checksum of its inputs' lines. The mark is emptied
// before the archive is replaced and filled after that, so no kill can leave older lines standing for a newer
// archive.

#include <set>

#include "kernels/common/host_device.hpp"
#include "lib/codecs/crc32.hpp"
#include "lib/common/parallel.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/recipes/recipe.hpp"
#include "lib/sinks/archive_writer.hpp"
#include "lib/sinks/ledger.hpp"
#include "lib/sinks/resuming.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

struct Line {
  std::size_t item;  ///< In the run's range.
  std::string stamp;
  std::string record;
};

std::string mark_of(std::uint64_t archive_bytes, std::span<const Line> lines) {
  std::uint32_t crc = 0;
  for (const Line& line : lines) {
    for (const std::string* text : {&line.stamp, &line.record})
      crc = extend_crc32(crc, text->c_str(), text->size() + 1);
  }
  return fmt::format("{} {:08x}\n", archive_bytes, crc);
}

/// The frames of an input are replaced together, however many there were.
std::string without_frame(const std::string& input, const Within& within) {
  return Item{.input = input, .within = within.is_frame() ? Within{} : within}.label();
}

/// The ledger knows a member by its name, which begins with the key.
std::vector<Item> named_by_key(std::span<const Item> items) {
  std::vector<Item> keyed(items.begin(), items.end());
  for (Item& item : keyed) {
    if (item.holds == Holds::one_sample) item.name = member_key(std::move(item.name));
  }
  return keyed;
}

class PackSink : public FileSink {
 public:
  explicit PackSink(const SinkContext& context)
      : context_(context),
        folder_(context.destination.path),
        per_archive_(context.options.pack),
        items_(named_by_key(
            std::span(context.listing.items).subspan(context.range.begin, context.range.size()))),
        has_stream_(std::ranges::count(items_, Holds::frames, &Item::holds) != 0),
        ledger_(claim(), context.remark),
        writer_(context_) {
    if (!context.options.overwrite) refuse_foreign_archives();
    if (!context.layout.legend.empty() && !context.options.dry_run)
      write_file(folder_ + kLegendName, context.layout.legend, ledger_.owner());
    if (!context.options.resume) return;
    are_done_.resize(ceil_div(items_.size(), per_archive_));
    for_each_index(are_done_.size(), [&](std::size_t archive) {
      input_fault_of([&] { are_done_[archive] = is_up_to_date(archive) ? 1 : 0; });
    });
  }

  [[nodiscard]] bool keeps_results() const override { return true; }

  bool is_done(Outcome& outcome) override {
    const std::size_t item = outcome.index - context_.range.begin;
    if (!are_done_.empty() && are_done_[item / per_archive_] != 0) {
      if (context_.options.json) outcome.receipt.record = ledger_.earlier(item).record;
      return true;
    }
    outcome.receipt.input_version = stamp_of(context_, context_.feed.at(outcome.index).place).text();
    return false;
  }

  void store(Outcome& outcome) override {
    outcome.receipt.input_version =
        with_checksum(context_, context_.feed.at(outcome.index).place, outcome.receipt.input_version);
    writer_.prepare(outcome, pack_name(outcome.index / per_archive_));
  }

  void commit(Outcome& outcome) override {
    samples_end_ = outcome.index + 1;
    if (outcome.resumed) return;
    const std::scoped_lock lock(mutex_);
    const std::size_t number = outcome.index / per_archive_;
    if (open_.empty() || open_.back().number != number)
      open_.emplace_back(number, folder_ + pack_name(number), ledger_.owner(), context_.options.dry_run);
    Pack& pack = open_.back();
    writer_.place(outcome, pack.archive);
    pack.results += outcome.error.empty() ? 1 : 0;
    has_results_ |= outcome.error.empty();
    const Entry& entry = context_.feed.at(outcome.index);
    last_has_fault_ = entry.item.within.is_in_container() && !entry.item.fault.empty();
    pack.lines.push_back({entry.place - context_.range.begin,
                          outcome.error.empty() ? outcome.receipt.input_version : "",
                          outcome.receipt.record});
  }

  void catch_up() override {
    writer_.catch_up();
    const std::scoped_lock lock(mutex_);
    while (may_close_archives() && !open_.empty() && is_full(open_.front()) &&
           open_.front().archive.has_caught_up()) {
      close(open_.front());
      open_.pop_front();
    }
  }

  void drain() override { writer_.drain(); }

  bool finish(bool complete) override {
    if (!may_close_archives()) {
      open_.clear();
      ledger_.withdraw();
      return false;
    }
    // A stream cannot be resumed, so what it has given is kept, even in a short archive.
    for (; !open_.empty(); open_.pop_front()) {
      Pack& pack = open_.front();
      if (is_full(pack) || has_stream_) {
        close(pack);
      } else {
        dropped_ += pack.results;
      }
    }
    if (context_.options.dry_run) return true;
    if (!complete) withdraw_displaced_records();
    if (context_.range.end == context_.listing.items.size() && (complete || has_stream_))
      clear_later_archives(complete && !last_has_fault_);
    // The archives hold nothing but this run's inputs, so no record of any other stays.
    ledger_.close(!context_.options.no_manifest && (complete || !context_.options.shard),
                  [](const KnownRecords::Other& /*other*/) { return true; });
    return true;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> planned_files() const override {
    std::vector<std::pair<std::string, std::uint64_t>> files = planned_;
    if (!context_.layout.legend.empty())
      files.emplace_back(folder_ + kLegendName, context_.layout.legend.size());
    return files;
  }

  [[nodiscard]] std::size_t dropped() const override { return dropped_; }

 private:
  struct Pack {
    Pack(std::size_t own_number, const std::string& path, const FileOwner* owner, bool dry_run)
        : number(own_number), archive(path, owner, dry_run) {}

    std::size_t number;
    ArchiveFile archive;
    std::vector<Line> lines;
    std::size_t results = 0;
  };

  RunClaim claim() {
    RunClaim run = claim_of(context_, items_);
    run.must_be_alone = true;
    if (!context_.options.overwrite)
      run.check_other = [this](const RecordSummary& record) { check_other(record); };
    return run;
  }

  /// A pipe whose writer has failed gives nothing but a failure, which must not replace an earlier run's
  /// archives.
  [[nodiscard]] bool may_close_archives() const { return !has_stream_ || has_results_; }

  /// Every run numbers its archives from 0, so it would replace those of a run over other inputs.
  void check_other(const RecordSummary& record) {
    if (record.paths.empty() || !status_of(folder_ + record.paths.front())) return;
    on_record_.insert(record.paths.front());
    if (whole_run_.empty()) {
      for (const Item& item : context_.listing.items)
        whole_run_.insert(without_frame(item.input, item.within));
    }
    if (whole_run_.contains(without_frame(record.input, record.within))) return;
    for (const Item& item : context_.listing.items) {
      require<SettingError>(item.input != record.input || item.fault.empty(),
                            "{}: {}; {}{} still holds results of it, and is kept", item.label(), item.fault,
                            folder_, record.paths.front());
    }
    fail<SettingError>(
        "{}{} holds the result of {}, which is not among these inputs, and runs with `pack` do not "
        "add up; choose another folder, or give `overwrite`",
        folder_, record.paths.front(), record.label());
  }

  /// The shards that a data set comes in are often named like ours.
  void refuse_foreign_archives() {
    std::vector<std::string> unmarked;
    list_folder(folder_, [&](std::string_view name, int /*type*/) {
      const std::optional<std::size_t> number = pack_number(name);
      const bool is_in_range = number && *number * per_archive_ >= context_.range.begin &&
                               (has_stream_ || *number * per_archive_ < context_.range.end);
      if (is_in_range && !status_of(mark_path(*number))) unmarked.emplace_back(name);
    });
    // A folder that was copied without its hidden files has no marks, but still has its records.
    for (std::size_t item = 0; !unmarked.empty() && item < items_.size(); ++item)
      on_record_.insert(earlier_archive_of(item));
    std::erase_if(unmarked, [&](const std::string& name) { return on_record_.contains(name); });
    if (unmarked.empty()) return;
    if (!context_.options.dry_run) ledger_.withdraw();
    fail<SettingError>("{}{} is not on record as a result; choose another folder, or give `overwrite`",
                       folder_, std::ranges::min(unmarked));
  }

  /// Empty if the item's earlier line names none.
  [[nodiscard]] std::string earlier_archive_of(std::size_t item) const {
    const RecordSummary record = read_record(ledger_.earlier(item).record).value_or(RecordSummary{});
    return record.paths.empty() ? "" : record.paths.front();
  }

  /// If the inputs have shifted, an item that a stopped run has not reached may have been in an archive that
  /// it has replaced.
  void withdraw_displaced_records() {
    for (std::size_t item = 0; !has_stream_ && !closed_.empty() && item < items_.size(); ++item) {
      const std::string own = pack_name((context_.range.begin + item) / per_archive_);
      if (!closed_.contains(own) && closed_.contains(earlier_archive_of(item)))
        ledger_.append(item, "", "",
                       failed_record(items_[item], "the run was stopped before it was packed again", {}));
    }
  }

  [[nodiscard]] std::string mark_path(std::size_t number) const {
    return archive_mark_path(folder_, pack_name(number));
  }

  /// `archive` counts from the first of the run's range.
  [[nodiscard]] bool is_up_to_date(std::size_t archive) const {
    const std::size_t first = archive * per_archive_;
    std::vector<Line> lines;
    for (std::size_t item = first; item < std::min(first + per_archive_, items_.size()); ++item) {
      const LedgerLine earlier = ledger_.earlier(item);
      const std::size_t place = context_.range.begin + item;
      if (!items_[item].fault.empty() || InputStamp::parse(earlier.stamp).revision != kArithmeticRevision ||
          !record_to_keep(context_, place, stamp_of(context_, place), earlier))
        return false;
      lines.push_back({item, std::string(earlier.stamp), std::string(earlier.record)});
    }
    const std::size_t number = (context_.range.begin + first) / per_archive_;
    const std::optional<FileStatus> status = status_of(folder_ + pack_name(number));
    return status && read_mark(mark_path(number)) == mark_of(status->size, lines);
  }

  [[nodiscard]] bool is_full(const Pack& pack) const {
    const std::size_t left = has_stream_ ? SIZE_MAX : context_.range.end - pack.number * per_archive_;
    return pack.lines.size() == std::min(per_archive_, left);
  }

  void close(Pack& pack) {
    if (context_.options.dry_run) {
      planned_.emplace_back(folder_ + pack_name(pack.number), pack.archive.size());
      return;
    }
    write_file(mark_path(pack.number), "", ledger_.owner());
    pack.archive.commit({});
    closed_.insert(pack_name(pack.number));
    for (const Line& line : pack.lines) ledger_.append(line.item, line.stamp, "", line.record);
    ledger_.flush();
    write_file(mark_path(pack.number), mark_of(pack.archive.size(), pack.lines), ledger_.owner());
  }

  /// An earlier run may have had more, which would pass for part of this one. A mark shows that one is ours.
  void clear_later_archives(bool has_reached_the_end) const {
    std::vector<std::string> left;
    list_folder(folder_, [&](std::string_view name, int /*type*/) {
      const std::optional<std::size_t> number = pack_number(name);
      if (!number ||
          *number < ceil_div(std::max(samples_end_, has_stream_ ? 0 : context_.range.end), per_archive_))
        return;
      if (has_reached_the_end && status_of(mark_path(*number))) {
        ::unlink((folder_ + std::string(name)).c_str());
        ::unlink(mark_path(*number).c_str());
      } else {
        left.emplace_back(name);
      }
    });
    std::ranges::sort(left);
    Warnings hints;
    if (!left.empty())
      hint(hints, "{} also holds {}, which this run did not write", folder_, first_few(left, 3));
    for (const Warning& leftover : hints) context_.remark(leftover);
  }

  SinkContext context_;
  std::string folder_;
  std::size_t per_archive_;
  std::vector<Item> items_;
  bool has_stream_;
  bool has_results_ = false;
  bool last_has_fault_ = false;      // Then damage may have hidden any number of inputs after the last.
  std::set<std::string> on_record_;  // Archives that earlier records name.
  std::set<std::string> closed_;     // Those that this run has written.
  std::set<std::string> whole_run_;  // The labels of all shards' items, once `check_other` has needed them.
  Ledger ledger_;
  ArchiveWriter writer_;
  std::vector<char> are_done_;  // For each archive of the range, under `resume`.
  std::mutex mutex_;
  std::deque<Pack> open_;
  std::size_t samples_end_ = 0;
  std::size_t dropped_ = 0;
  std::vector<std::pair<std::string, std::uint64_t>> planned_;
};

}  // namespace

std::unique_ptr<FileSink> make_pack_sink(const SinkContext& context) {
  return std::make_unique<PackSink>(context);
}

}  // namespace tensorprep
