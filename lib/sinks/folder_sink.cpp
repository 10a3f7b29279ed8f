#include <fmt/format.h>

#include "lib/recipes/recipe.hpp"
#include "lib/sinks/file_sink.hpp"
#include "lib/sinks/ledger.hpp"
#include "lib/sinks/picture_guard.hpp"
#include "lib/sinks/shards.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

RunClaim claim_of(const SinkContext& context, const std::string& first_suffix, bool dry_run) {
  return {context.destination.path,
          scope_of(context.options.shard),
          context.header,
          std::span(context.listing.items).subspan(context.range.begin, context.range.size()),
          first_suffix,
          context.options.overwrite,
          dry_run ? RunClaim::Kind::dry_run : RunClaim::Kind::run,
          context.destination.format == Format::png && !context.layout.has_many_files};
}

/// A run that is refused for the sake of the user's pictures should leave no `.tensorprep/` among them. So a
/// folder that has none gets a dry run's check first.
Ledger open_ledger(const SinkContext& context, const std::string& first_suffix) {
  RunClaim claim = claim_of(context, first_suffix, context.options.dry_run);
  const auto has_had_a_run = [&] { return is_folder(state_folder(claim.folder)); };
  try {
    if (claim.writes_pictures && !has_had_a_run())
      std::ignore = Ledger(claim_of(context, first_suffix, true), [](const Warning& /*told later*/) {});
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
        suffixes_(output_suffixes(context.layout, context.destination.format)),
        ledger_(open_ledger(context, suffixes_.front())) {
    if (!context.layout.legend.empty() && !context.options.dry_run)
      write_file(folder_ + kLegendName, context.layout.legend, ledger_.owner());
  }

  bool is_done(Outcome& outcome) override {
    // Taken before the input is read: if it changes meanwhile, the next resume does it again.
    InputStamp stamp = context_.listing.stamp(outcome.index);
    stamp.revision = kArithmeticRevision;
    outcome.receipt.input_version = stamp.text();
    if (!context_.options.resume) return false;
    const LedgerLine earlier = earlier_line(outcome);
    const InputStamp earlier_stamp = InputStamp::parse(earlier.stamp);
    const Item& item = context_.listing.items[outcome.index];
    if (!stamp.matches(earlier_stamp, item.input)) return false;
    const std::optional<RecordSummary> record = read_record(earlier.record);
    if (!record || !record->ok || record->input != item.input) return false;
    if (record->has_warnings && context_.options.strict) return false;
    std::string_view sizes = earlier.files;
    for (const std::string& path : record->paths) {
      const std::optional<FileStatus> status = status_of(folder_ + path);
      if (!status || parse_integer(take_until(sizes, ',')) != static_cast<std::int64_t>(status->size))
        return false;
    }
    if (earlier_stamp.revision != kArithmeticRevision && !renew(outcome, earlier)) return false;
    if (context_.options.json) outcome.receipt.record = earlier.record;
    return true;
  }

  void store(Outcome& outcome) override {
    InputStamp stamp = InputStamp::parse(outcome.receipt.input_version);
    stamp.checksum = context_.listing.checksum(outcome.index);
    outcome.receipt.input_version = stamp.text();
    const std::vector<std::string> obsolete = obsolete_numbered_files(outcome);
    std::deque<AtomicFile> files;
    const std::vector<ListedOutput> listed = write_hidden_files(outcome, files);
    if (!context_.options.dry_run) {
      announce_replacement(outcome);
      commit_together(files, obsolete);
    }
    outcome.receipt.record =
        ok_record(context_.listing.items[outcome.index], outcome.result, listed, std::nullopt);
  }

  void commit(Outcome& outcome) override {
    if (outcome.resumed) return;
    if (!outcome.error.empty())
      outcome.receipt.record =
          failed_record(context_.listing.items[outcome.index], outcome.error, outcome.result.warnings);
    if (context_.options.dry_run) return;
    if (!outcome.error.empty())
      return ledger_.append(outcome.index - context_.range.begin, "",
                            held_files_field(earlier_paths(outcome)), outcome.receipt.record);
    std::vector<std::uint64_t> sizes;
    sizes.reserve(outcome.receipt.written.size());
    for (const auto& [path, bytes] : outcome.receipt.written) sizes.push_back(bytes);
    ledger_.append(outcome.index - context_.range.begin, outcome.receipt.input_version,
                   fmt::to_string(fmt::join(sizes, ",")), outcome.receipt.record);
  }

  void flush() override { ledger_.flush(); }

  bool finish(bool complete) override {
    const OutputOptions& options = context_.options;
    if (!options.dry_run) ledger_.close(!options.no_manifest && (complete || !options.shard));
    return true;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> planned_files() const override {
    if (context_.layout.legend.empty()) return {};
    return {{folder_ + kLegendName, context_.layout.legend.size()}};
  }

 private:
  /// Returns whether a result of another revision still holds. If so, it goes on record under today's, so
  /// that the question is asked only once. Nothing is known of a later revision.
  bool renew(const Outcome& outcome, const LedgerLine& earlier) {
    InputStamp stamp = InputStamp::parse(earlier.stamp);
    const Item& item = context_.listing.items[outcome.index];
    if (stamp.revision > kArithmeticRevision || context_.was_corrected(item, stamp.revision, earlier.record))
      return false;
    stamp.revision = kArithmeticRevision;
    if (!context_.options.dry_run)
      ledger_.append(outcome.index - context_.range.begin, stamp.text(), earlier.files, earlier.record);
    return true;
  }

  [[nodiscard]] LedgerLine earlier_line(const Outcome& outcome) const {
    return ledger_.earlier(outcome.index - context_.range.begin);
  }

  [[nodiscard]] std::vector<std::string> earlier_paths(const Outcome& outcome) const {
    return earlier_line(outcome).summary().value_or(RecordSummary{}).held_paths();
  }

  /// Takes the result's values, and adds each file and its size to the outcome. A dry run only measures them.
  std::vector<ListedOutput> write_hidden_files(Outcome& outcome, std::deque<AtomicFile>& files) const {
    const std::string& name = context_.listing.items[outcome.index].name;
    const bool dry_run = context_.options.dry_run;
    std::vector<ListedOutput> listed;
    for (const EncodedFile& file : std::exchange(outcome.result.files, {})) {
      const std::string suffix =
          context_.layout.has_many_files ? numbered_suffix(listed.size() + 1) : suffixes_.front();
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
  void announce_replacement(const Outcome& outcome) {
    const LedgerLine earlier = earlier_line(outcome);
    // The record stays true throughout if one file is replaced by the same bytes.
    const bool stays_true = outcome.receipt.written.size() == 1 && !earlier.stamp.empty() &&
                            earlier.stamp == outcome.receipt.input_version;
    if (earlier.record.empty() ? context_.destination.format != Format::png : stays_true) return;
    std::vector<std::string> held = earlier_paths(outcome);
    for (std::size_t file = held.size(); file < outcome.receipt.written.size(); ++file)
      held.push_back(outcome.receipt.written[file].first.substr(folder_.size()));
    ledger_.announce(outcome.index - context_.range.begin, held_files_field(held));
  }

  static std::string held_files_field(std::vector<std::string> paths) {
    for (std::string& path : paths) path = to_hex(path);
    return fmt::to_string(fmt::join(paths, ","));
  }

  /// The files numbered on from the result's, which would pass for part of it. A kill may have left gaps
  /// among those that are on record. The last comes first, so that a kill leaves no gap among the others.
  /// @throws Error if one of them, or a file that the result would change, is not on record as ours.
  [[nodiscard]] std::vector<std::string> obsolete_numbered_files(const Outcome& outcome) const {
    if (!context_.layout.has_many_files) return {};
    const std::string stem = folder_ + context_.listing.items[outcome.index].name;
    const std::vector<EncodedFile>& files = outcome.result.files;
    const std::size_t on_record = earlier_paths(outcome).size();
    std::size_t last = std::max(files.size(), on_record);
    while (status_of(stem + numbered_suffix(last + 1))) ++last;
    std::vector<std::string> obsolete;
    for (std::size_t number = last; number > 0; --number) {
      const std::string path = stem + numbered_suffix(number);
      if (number > files.size()) obsolete.push_back(path);
      const bool is_ours =
          context_.options.overwrite ||
          (number <= on_record &&
           !has_become_a_picture(path, status_of(path).value_or(FileStatus{}).size, std::nullopt));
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
};

}  // namespace

std::unique_ptr<FileSink> make_folder_sink(const SinkContext& context) {
  return std::make_unique<FolderSink>(context);
}

}  // namespace tensorprep
