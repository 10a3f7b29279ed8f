#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lib/recipes/recipe.hpp"
#include "lib/sinks/file_sink.hpp"
#include "lib/sinks/ledger.hpp"
#include "lib/sinks/older_frames.hpp"
#include "lib/sinks/picture_guard.hpp"
#include "lib/sinks/resuming.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// A run that is refused for the sake of the user's pictures should leave no `.tensorprep/` among them. So a
/// folder that has none gets a dry run's check first.
Ledger open_ledger(const SinkContext& context) {
  RunClaim claim =
      claim_of(context, std::span(context.listing.items).subspan(context.range.begin, context.range.size()));
  claim.writes_pictures = context.destination.format == Format::png && !context.layout.has_many_files;
  claim.writes_masks = context.layout.files_are_masks;
  const auto has_had_a_run = [&] { return is_folder(state_folder(claim.folder)); };
  try {
    RunClaim trial = claim;
    trial.kind = RunClaim::Kind::dry_run;
    if (claim.writes_pictures && !has_had_a_run())
      std::ignore = Ledger(std::move(trial), [](const Warning& /*told later*/) {});
  } catch (const SettingError&) {
    if (!has_had_a_run()) throw;  // Otherwise a run has begun meanwhile, and the picture may be its result.
  }
  return {std::move(claim), context.remark};
}

class FolderSink : public FileSink {
 public:
  explicit FolderSink(const SinkContext& context)
      : context_(context),
        folder_(context.destination.path),
        suffixes_(output_suffixes(context.layout, context.destination)),
        ledger_(open_ledger(context)) {
    if (!context.layout.legend.empty() && !context.options.dry_run)
      write_file(folder_ + kLegendName, context.layout.legend, ledger_.owner());
  }

  bool is_done(Outcome& outcome) override {
    const Entry& entry = context_.feed.at(outcome.index);
    const InputStamp stamp = stamp_of(context_, entry.place);
    outcome.receipt.input_version = stamp.text();
    if (!context_.options.resume) return false;
    const LedgerLine earlier = earlier_line(entry);
    const std::optional<RecordSummary> record = record_to_keep(context_, entry.place, stamp, earlier);
    if (!record) return false;
    std::string_view sizes = earlier.files;
    for (const std::string& path : record->paths) {
      const std::optional<FileStatus> status = status_of(folder_ + path);
      if (!status || parse_integer(take_until(sizes, ',')) != static_cast<std::int64_t>(status->size))
        return false;
    }
    if (InputStamp::parse(earlier.stamp).revision != kArithmeticRevision && !renew(entry, earlier))
      return false;
    if (context_.options.json) outcome.receipt.record = earlier.record;
    return true;
  }

  void store(Outcome& outcome) override {
    const Entry& entry = context_.feed.at(outcome.index);
    outcome.receipt.input_version = with_checksum(context_, entry.place, outcome.receipt.input_version);
    if (is_streamed(entry)) check_streamed_frame(entry);
    const std::vector<std::string> obsolete = obsolete_numbered_files(entry, outcome.result.files);
    std::deque<AtomicFile> files;
    const std::vector<ListedOutput> listed = write_hidden_files(entry.item.name, outcome, files);
    if (!context_.options.dry_run) {
      announce_replacement(entry, outcome.receipt);
      commit_together(files, obsolete);
    }
    outcome.receipt.record = ok_record(entry.item, outcome.result, listed, std::nullopt);
  }

  void commit(Outcome& outcome) override {
    const Entry& entry = context_.feed.at(outcome.index);
    if (is_streamed(entry)) older_frames_.add(entry.item, true);
    if (outcome.resumed) return;
    if (!outcome.error.empty())
      outcome.receipt.record = failed_record(entry.item, outcome.error, outcome.result.warnings);
    if (context_.options.dry_run) return;
    const std::size_t item = entry.place - context_.range.begin;
    if (!outcome.error.empty())
      return ledger_.append(item, "", held_files_field(earlier_paths(entry)), outcome.receipt.record);
    std::vector<std::uint64_t> sizes;
    sizes.reserve(outcome.receipt.written.size());
    for (const auto& [path, bytes] : outcome.receipt.written) sizes.push_back(bytes);
    ledger_.append(item, outcome.receipt.input_version, fmt::to_string(fmt::join(sizes, ",")),
                   outcome.receipt.record);
  }

  void flush() override { ledger_.flush(); }

  bool finish(bool complete) override {
    const OutputOptions& options = context_.options;
    if (options.dry_run) return true;
    for (const Item& item : context_.listing.items) {
      if (item.within.is_frame()) older_frames_.add(item, false);
    }
    ledger_.close(!options.no_manifest && (complete || !options.shard),
                  [&](const KnownRecords::Other& other) {
                    const OlderFrames::Fate fate = older_frames_.fate_of(other, complete);
                    if (fate == OlderFrames::Fate::is_past_the_end) remove_outputs(LedgerLine(other.line));
                    return fate != OlderFrames::Fate::stays;
                  });
    return true;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> planned_files() const override {
    if (context_.layout.legend.empty()) return {};
    return {{folder_ + kLegendName, context_.layout.legend.size()}};
  }

 private:
  /// Whether it comes from a pipe, so that it was no item of the listing and has had none of their checks.
  [[nodiscard]] bool is_streamed(const Entry& entry) const {
    return context_.listing.items[entry.place].holds != Holds::one_sample;
  }

  void check_streamed_frame(const Entry& entry) const {
    const std::string path = entry.item.name + suffixes_.front();
    if (context_.options.overwrite || !status_of(folder_ + path)) return;
    const LedgerLine earlier = ledger_.earlier_at(path);
    const std::optional<RecordSummary> record = earlier.summary();
    if (record && record->input != entry.item.input)
      fail<SettingError>("{}{} came from {}, not from {}; `overwrite` replaces it", folder_, path,
                         record->label(), entry.item.label());
    require<SettingError>(
        context_.destination.format != Format::png || (record && !is_users(folder_ + path, earlier, 0)),
        "{}{} is not on record as a result; choose another folder, or give `overwrite`", folder_, path);
  }

  [[nodiscard]] bool is_users(const std::string& path, const LedgerLine& earlier, std::size_t file) const {
    return is_users_picture(path, earlier, file, context_.layout.files_are_masks);
  }

  void remove_outputs(const LedgerLine& earlier) const {
    const RecordSummary record = earlier.summary().value_or(RecordSummary{});
    for (std::size_t file = 0; const std::string& path : record.held_paths()) {
      if (!is_users(folder_ + path, earlier, file++)) ::unlink((folder_ + path).c_str());
    }
  }

  /// Returns whether a result of another revision still holds. If so, it goes on record under today's, so
  /// that the question is asked only once. Nothing is known of a later revision.
  bool renew(const Entry& entry, const LedgerLine& earlier) {
    InputStamp stamp = InputStamp::parse(earlier.stamp);
    if (stamp.revision > kArithmeticRevision ||
        context_.was_corrected(entry.item, stamp.revision, earlier.record))
      return false;
    stamp.revision = kArithmeticRevision;
    if (!context_.options.dry_run)
      ledger_.append(entry.place - context_.range.begin, stamp.text(), earlier.files, earlier.record);
    return true;
  }

  [[nodiscard]] LedgerLine earlier_line(const Entry& entry) const {
    return is_streamed(entry) ? ledger_.earlier_at(entry.item.name + suffixes_.front())
                              : ledger_.earlier(entry.place - context_.range.begin);
  }

  [[nodiscard]] std::vector<std::string> earlier_paths(const Entry& entry) const {
    return earlier_line(entry).summary().value_or(RecordSummary{}).held_paths();
  }

  /// Takes the result's values, and adds each file and its size to the outcome. A dry run only measures them.
  std::vector<ListedOutput> write_hidden_files(const std::string& name, Outcome& outcome,
                                               std::deque<AtomicFile>& files) const {
    const bool dry_run = context_.options.dry_run;
    std::vector<ListedOutput> listed;
    for (const EncodedFile& file : std::exchange(outcome.result.files, {})) {
      const std::string suffix = context_.layout.has_many_files
                                     ? numbered_suffix(context_.layout, context_.destination, listed.size())
                                     : suffixes_.front();
      const std::string path = folder_ + listed.emplace_back(ListedOutput{name + suffix, file.info}).path;
      outcome.receipt.written.emplace_back(path, file.bytes.size());
      if (dry_run) continue;
      files.emplace_back(path, ledger_.owner()).write(file.bytes);
      files.back().finish();
    }
    const std::vector<Array> arrays = std::exchange(outcome.result.arrays, {});
    for (std::size_t file = 0; !arrays.empty() && file < suffixes_.size(); ++file) {
      const std::span<const Array> share = share_of_file<Array>(arrays, file, suffixes_.size());
      std::vector<ArrayInfo> infos;
      for (const Array& array : share)
        listed.push_back({name + suffixes_[file], infos.emplace_back(array.info)});
      const std::string path = folder_ + listed.back().path;
      const Format format = context_.destination.format;
      outcome.receipt.written.emplace_back(
          path, dry_run ? tensor_file_bytes(format, infos)
                        : write_tensor_file(files.emplace_back(path, ledger_.owner()), format, share));
    }
    return listed;
  }

  /// An item is journalled some time after its files have taken their names. A kill in between must neither
  /// leave an older record standing for the new files, nor leave a picture that no record shows to be ours.
  /// So in those two cases the item first goes on record as failed, holding both the older files and the new.
  void announce_replacement(const Entry& entry, const Receipt& receipt) {
    const LedgerLine earlier = earlier_line(entry);
    // The record stays true throughout if one file is replaced by the same bytes.
    const bool stays_true =
        receipt.written.size() == 1 && !earlier.stamp.empty() && earlier.stamp == receipt.input_version;
    if (earlier.record.empty() ? context_.destination.format != Format::png : stays_true) return;
    std::vector<std::string> held = earlier_paths(entry);
    for (std::size_t file = held.size(); file < receipt.written.size(); ++file)
      held.push_back(receipt.written[file].first.substr(folder_.size()));
    ledger_.announce(entry.item, held_files_field(held));
  }

  static std::string held_files_field(std::vector<std::string> paths) {
    for (std::string& path : paths) path = to_hex(path);
    return fmt::to_string(fmt::join(paths, ","));
  }

  /// The files numbered on from the result's, which would pass for part of it. A kill may have left gaps
  /// among those that are on record. The last comes first, so that a kill leaves no gap among the others.
  /// @throws Error if one of them, or a file that the result would change, is not on record as ours.
  [[nodiscard]] std::vector<std::string> obsolete_numbered_files(const Entry& entry,
                                                                 std::span<const EncodedFile> files) const {
    if (!context_.layout.has_many_files) return {};
    const auto path_of = [&](std::size_t number) {
      return folder_ + entry.item.name + numbered_suffix(context_.layout, context_.destination, number - 1);
    };
    const std::size_t on_record = earlier_paths(entry).size();
    std::size_t last = std::max(files.size(), on_record);
    while (status_of(path_of(last + 1))) ++last;
    std::vector<std::string> obsolete;
    for (std::size_t number = last; number > 0; --number) {
      const std::string path = path_of(number);
      if (number > files.size()) obsolete.push_back(path);
      const bool is_ours = context_.options.overwrite ||
                           (number <= on_record && !is_users(path, earlier_line(entry), number - 1));
      require(is_ours || (number <= files.size() && !would_change(path, files[number - 1].bytes)),
              "{} is not on record as its output; `overwrite` {} it", path,
              number > files.size() ? "removes" : "replaces");
    }
    return obsolete;
  }

  SinkContext context_;
  std::string folder_;
  std::vector<std::string> suffixes_;
  Ledger ledger_;
  OlderFrames older_frames_;
};

}  // namespace

std::unique_ptr<FileSink> make_folder_sink(const SinkContext& context) {
  return std::make_unique<FolderSink>(context);
}

}  // namespace tensorprep
