#pragma once

#include <map>
#include <unordered_map>

#include "lib/batch/ledger_files.hpp"
#include "lib/batch/manifest.hpp"

namespace tensorprep {

/// Which outputs of a folder a run is about.
struct RunClaim {
  /// A dry run is refused like any other, and changes nothing. A merge removes the shards' manifests itself.
  enum class Kind { run, dry_run, merge };

  std::string folder;
  std::string scope;
  std::string header;
  std::span<const Item> items;
  std::string first_suffix;  ///< Makes an item's name the path of its first output.
  bool overwrite = false;
  Kind kind = Kind::run;
  std::string base;  ///< As in `LedgerLine`; the ledger fills it in.
};

/// The latest record of each output in a folder, sorted into those of a run's items and the rest.
/// Lines point into the files that were added.
class KnownRecords {
 public:
  struct Other {
    std::string input;
    std::string_view line;
  };

  explicit KnownRecords(const RunClaim& run);

  /// Later files win. With `refuse_conflicts`: @throws UsageError if an item would take another input's
  /// output.
  void add(const LedgerFile& file, bool refuse_conflicts);
  void set(std::size_t item, std::string_view line) { own_[item] = line; }

  /// Empty if the item has none.
  [[nodiscard]] std::string_view line_of(std::size_t item) const { return own_[item]; }

  /// The records that no item replaces and whose outputs are still there, in the order that they came.
  [[nodiscard]] std::vector<Other> others() const;

 private:
  struct Entry {
    std::size_t arrival;
    Other other;
    std::string first_path;
  };

  void add_record(const LedgerFile& file, std::string_view line, const RecordSummary& record,
                  bool refuse_conflicts);
  [[nodiscard]] bool is_same_input(const Item& item, const RecordSummary& record,
                                   std::string_view base) const;
  std::optional<std::size_t> find_item(const RecordSummary& record);
  std::optional<std::size_t> find_by_path(std::string_view path);
  [[nodiscard]] bool has_name(std::size_t item, std::string_view path) const;

  const RunClaim& run_;
  std::vector<std::string_view> own_;
  std::size_t expected_ = 0;  // Records mostly come in the items' order, which spares building the two maps.
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> by_input_;
  std::unordered_map<std::string, Entry> others_;
  std::size_t arrivals_ = 0;
};

}  // namespace tensorprep
