#include <fmt/format.h>

#include "lib/batch/ledger.hpp"
#include "lib/batch/output.hpp"
#include "lib/io/tensor/tensor_writer.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {
namespace {

class FolderOutput : public Output {
 public:
  explicit FolderOutput(const OutputContext& context)
      : context_(context),
        folder_(context.destination.path),
        suffixes_(output_suffixes(context.job.traits, context.destination.format)),
        ledger_({folder_, scope_of(context.options.shard), context.header,
                 std::span(context.job.items).subspan(context.range.begin, context.range.size()),
                 suffixes_.front(), context.options.overwrite,
                 context.options.dry_run ? RunClaim::Kind::dry_run : RunClaim::Kind::run}) {
    for (const auto& [name, text] : context.job.traits.folder_files) {
      if (!context.options.dry_run) write_file(folder_ + name, text);
    }
  }

  bool is_done(Outcome& outcome) override {
    // Taken before the input is read: if it changes meanwhile, the next resume does it again.
    outcome.stamp = context_.job.stamp(outcome.index);
    if (!context_.options.resume) return false;
    const LedgerLine earlier = ledger_.earlier(outcome.index - context_.range.begin);
    if (earlier.stamp.empty() || earlier.stamp != outcome.stamp) return false;
    const std::optional<RecordSummary> record = read_record(earlier.record);
    if (!record || !record->ok || record->input != context_.job.items[outcome.index].input) return false;
    if (record->has_warnings && context_.options.strict) return false;
    std::string_view sizes = earlier.files;
    for (const std::string& path : record->paths) {
      const std::optional<FileStatus> status = status_of(folder_ + path);
      if (!status || parse_integer(take_until(sizes, ',')) != static_cast<std::int64_t>(status->size))
        return false;
    }
    if (context_.options.json) outcome.record = earlier.record;
    return true;
  }

  void store(Outcome& outcome) override {
    const Item& item = context_.job.items[outcome.index];
    Result& result = outcome.result;
    const bool dry_run = context_.options.dry_run;
    const std::size_t last_number = context_.job.traits.numbers_files ? last_numbered_file(outcome) : 0;
    std::vector<ListedOutput> listed;
    for (const EncodedFile& file : std::exchange(result.files, {})) {
      const std::string path =
          folder_ + listed.emplace_back(ListedOutput{item.name + file.suffix, file.info}).path;
      if (!dry_run) write_file(path, file.bytes);
      outcome.files.emplace_back(path, file.bytes.size());
    }
    // Last first, so that a kill leaves no gap to hide the rest.
    for (std::size_t number = last_number; !dry_run && number > listed.size(); --number)
      ::unlink((folder_ + item.name + numbered_suffix(number)).c_str());
    const std::vector<Array> arrays = std::exchange(result.arrays, {});
    for (std::size_t file = 0; !arrays.empty() && file < suffixes_.size(); ++file) {
      const std::span<const Array> share = share_of_file(arrays, file, suffixes_.size());
      std::vector<ArrayInfo> infos;
      for (const Array& array : share)
        listed.push_back({item.name + suffixes_[file], infos.emplace_back(array.info)});
      const std::string path = folder_ + listed.back().path;
      const Format format = context_.destination.format;
      outcome.files.emplace_back(
          path, dry_run ? tensor_file_bytes(format, infos) : write_tensor_file(path, format, share));
    }
    outcome.record = ok_record(item, result, listed, std::nullopt);
  }

  void commit(Outcome& outcome) override {
    if (outcome.resumed) return;
    if (!outcome.error.empty())
      outcome.record =
          failed_record(context_.job.items[outcome.index], outcome.error, outcome.result.warnings);
    if (context_.options.dry_run) return;
    std::vector<std::string> files;
    if (outcome.error.empty()) {
      for (const auto& [path, bytes] : outcome.files) files.push_back(std::to_string(bytes));
    } else {
      for (const std::string& path : earlier_paths(outcome)) files.push_back(to_hex(path));
    }
    ledger_.append(outcome.index - context_.range.begin, outcome.stamp, fmt::to_string(fmt::join(files, ",")),
                   outcome.record);
  }

  void flush() override { ledger_.flush(); }

  bool finish(bool complete) override {
    const RunOptions& options = context_.options;
    if (!options.dry_run) ledger_.close(!options.no_manifest && (complete || !options.shard));
    return true;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> planned_files() const override {
    std::vector<std::pair<std::string, std::uint64_t>> files;
    files.reserve(context_.job.traits.folder_files.size());
    for (const auto& [name, text] : context_.job.traits.folder_files)
      files.emplace_back(folder_ + name, text.size());
    return files;
  }

 private:
  [[nodiscard]] std::vector<std::string> earlier_paths(const Outcome& outcome) const {
    return ledger_.earlier(outcome.index - context_.range.begin)
        .summary()
        .value_or(RecordSummary{})
        .held_paths();
  }

  /// Files numbered on from the result's would pass for part of it. @throws Error if they are not ours to
  /// remove.
  [[nodiscard]] std::size_t last_numbered_file(const Outcome& outcome) const {
    const std::string stem = folder_ + context_.job.items[outcome.index].name;
    std::size_t last = outcome.result.files.size();
    while (status_of(stem + numbered_suffix(last + 1))) ++last;
    if (last > outcome.result.files.size() && !context_.options.overwrite) {
      require(last <= earlier_paths(outcome).size(),
              "{}{} is not on record as its output; --overwrite removes it", stem, numbered_suffix(last));
    }
    return last;
  }

  OutputContext context_;
  std::string folder_;
  std::vector<std::string> suffixes_;
  Ledger ledger_;
};

}  // namespace

std::unique_ptr<Output> make_folder_output(const OutputContext& context) {
  return std::make_unique<FolderOutput>(context);
}

}  // namespace tensorprep
