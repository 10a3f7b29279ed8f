#include "lib/files/paths.hpp"
#include "lib/sinks/archive_writer.hpp"
#include "lib/sinks/output_guard.hpp"

namespace tensorprep {
namespace {

/// The archive appears whole at the end, or not at all. Members have keys, so an input that fails is only
/// left out, as it is in a folder.
class ArchiveSink : public FileSink {
 public:
  explicit ArchiveSink(const SinkContext& context)
      : context_(context),
        path_(context.destination.path),
        archive_(path_, nullptr, context.options.dry_run),
        writer_(context_) {
    if (context.options.dry_run || context.options.no_manifest) return;
    manifest_.emplace(path_ + ".jsonl");
    manifest_->write(context.header + '\n');
  }

  [[nodiscard]] bool keeps_results() const override { return true; }
  void store(Outcome& outcome) override { writer_.prepare(outcome, std::string(file_name_of(path_))); }

  void commit(Outcome& outcome) override {
    const Item& item = context_.feed.at(outcome.index).item;
    // Where the inputs are all files, their keys were compared at the start.
    if (context_.listing.has_containers && !item.name.empty()) keys_.add(item);
    writer_.place(outcome, archive_);
    has_results_ |= outcome.error.empty();
    if (manifest_) manifest_->write(outcome.receipt.record + '\n');
  }

  void catch_up() override { writer_.catch_up(); }
  void drain() override { writer_.drain(); }

  bool finish(bool complete) override {
    if (!complete || !has_results_) return false;
    if (context_.options.dry_run) return true;
    std::optional<AtomicFile> legend;
    if (!context_.layout.legend.empty()) legend.emplace(legend_path()).write(context_.layout.legend);
    // All are complete before any takes its name, so that a full disk leaves the older set whole.
    for (std::optional<AtomicFile>* file : {&legend, &manifest_}) {
      if (*file) (*file)->finish();
    }
    archive_.commit(std::array{path_ + ".jsonl"});
    for (std::optional<AtomicFile>* file : {&legend, &manifest_}) {
      if (*file) (*file)->commit();
    }
    return true;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> planned_files() const override {
    std::vector<std::pair<std::string, std::uint64_t>> files;
    if (has_results_) files.emplace_back(path_, archive_.size());
    if (has_results_ && !context_.layout.legend.empty())
      files.emplace_back(legend_path(), context_.layout.legend.size());
    return files;
  }

 private:
  /// As a member, it would be a sample to WebDataset.
  [[nodiscard]] std::string legend_path() const { return fmt::format("{}.{}", path_, kLegendName); }

  SinkContext context_;
  std::string path_;
  ArchiveFile archive_;
  ArchiveWriter writer_;
  std::optional<AtomicFile> manifest_;
  KeyGuard keys_;
  bool has_results_ = false;
};

}  // namespace

std::unique_ptr<FileSink> make_archive_sink(const SinkContext& context) {
  return std::make_unique<ArchiveSink>(context);
}

}  // namespace tensorprep
