#pragma once

#include "lib/batch/known_records.hpp"

namespace tensorprep {

/// One run's dealings with a folder's records. It journals as it goes, so a kill loses only the work
/// in flight, and it takes the folder's lock only to start and to end, so runs can overlap.
class Ledger {
 public:
  /// Clears what killed runs left.
  /// @throws UsageError if the folder holds other settings or another input's output, and `overwrite` is off.
  explicit Ledger(RunClaim run);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  /// What was known of an item when the run began. Safe on any thread.
  [[nodiscard]] LedgerLine earlier(std::size_t item) const { return LedgerLine(known_->line_of(item)); }

  void append(std::size_t item, std::string_view stamp, std::string_view files, std::string_view record);
  void flush();

  /// Folds all that is known into the state and, if asked, the manifest.
  void close(bool write_manifest);

 private:
  void read_folder(bool starting);
  void remove_other_settings();
  void adopt_ended_shards();
  void start_journal();
  std::string next_journal_path(std::string_view scope);
  void add_line(std::string_view stamp, std::string_view files, std::string_view record);
  [[nodiscard]] std::vector<LedgerFile> files_to_read() const;
  [[nodiscard]] bool folder_changed() const;
  [[nodiscard]] std::vector<std::string_view> ordered_lines() const;

  RunClaim run_;
  std::vector<LedgerFile> files_;
  std::optional<KnownRecords> known_;
  std::uint64_t last_journal_ = 0;
  std::string journal_path_;
  Descriptor journal_;
  std::string unwritten_;
  std::size_t claims_ = 0;
  std::vector<std::size_t> appended_;
};

}  // namespace tensorprep
