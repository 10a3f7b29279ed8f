#pragma once

#include <mutex>

#include "lib/files/atomic_file.hpp"
#include "lib/sinks/known_records.hpp"

namespace tensorprep {

/// One run's dealings with a folder's records. It journals as it goes, so a kill loses only the work
/// in flight, and it takes the folder's lock only to start and to end, so runs can overlap.
class Ledger {
 public:
  /// Clears what killed runs left. `remark` is told of what is odd about the folder, before the run claims
  /// anything there.
  /// @throws SettingError if `overwrite` is off and the run would replace results of other settings, another
  /// input's output, or a picture that is not on record.
  Ledger(RunClaim run, const std::function<void(const Warning&)>& remark);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  /// What was known of an item when the run began. Safe on any thread.
  [[nodiscard]] LedgerLine earlier(std::size_t item) const { return LedgerLine(known_->line_of(item)); }

  /// The same for a frame of a stream, which is no item, by the path of its first output.
  [[nodiscard]] LedgerLine earlier_at(std::string_view path) const {
    return LedgerLine(known_->line_at(path));
  }

  /// For every file that the run writes into the folder.
  [[nodiscard]] const FileOwner* owner() const { return &owner_; }

  /// These two are safe on any thread. An item's last line counts, and all lines of a stream of frames do.
  void append(std::size_t item, std::string_view stamp, std::string_view files, std::string_view record);
  void flush();

  /// Records at once that the item has failed while holding `files`, as in `LedgerLine`. That stands only if
  /// the run is killed before the item's own line. It is safe on any thread, and takes no lock, since it may
  /// come for every item.
  void announce(const Item& item, std::string_view files) const;

  /// Folds all that is known into the state and, if asked, the manifest. `is_obsolete` may be empty, and
  /// picks other runs' records to forget.
  using Obsolete = std::function<bool(const KnownRecords::Other&)>;
  void close(bool write_manifest, const Obsolete& is_obsolete = {});

  /// Ends a run that has written nothing, and leaves the folder's records as they were.
  void withdraw();

 private:
  void read_folder(std::vector<LedgerFile> files, bool starting);
  void refuse_other_settings(std::span<const LedgerFile> files) const;
  [[nodiscard]] std::vector<LedgerFile> unusable_files(std::span<const LedgerFile> files) const;
  void clear_ended_runs(std::span<const LedgerFile> unusable) const;
  [[nodiscard]] bool adopts(const LedgerFile& file) const;
  void adopt_ended_shards();
  void start_journal();
  void mark_shards_as_checked() const;
  std::string next_journal_path(std::string_view scope);
  void add_line(std::string& text, std::string_view stamp, std::string_view files,
                std::string_view record) const;
  [[nodiscard]] bool are_shards_checked() const;
  [[nodiscard]] std::vector<LedgerFile> list_files() const;
  [[nodiscard]] std::vector<LedgerFile> files_to_read(std::vector<LedgerFile> files) const;
  [[nodiscard]] std::vector<std::string_view> ordered_lines(const Obsolete& is_obsolete) const;

  RunClaim run_;
  std::string comparable_header_;
  std::vector<LedgerFile> files_;
  std::optional<KnownRecords> known_;
  std::uint64_t last_journal_ = 0;
  std::string journal_path_;
  Descriptor journal_;
  Descriptor alive_;  // The lock that tells other runs that this one lives.
  FileOwner owner_;
  std::mutex journal_mutex_;
  std::string unwritten_;
  std::size_t claims_ = 0;
  std::vector<std::pair<std::size_t, std::size_t>> appended_;  // Items, and how many lines in a row each has.
};

}  // namespace tensorprep
