#pragma once

#include <deque>
#include <unordered_map>

#include "lib/sinks/ledger_files.hpp"
#include "lib/sinks/manifest.hpp"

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
  bool writes_pictures = false;  ///< Its files may have the names of the user's own pictures.
  bool writes_masks = true;      ///< Those pictures are masks, and so never in colour.
  bool must_be_alone = false;    ///< No run but its own shards may write to the folder meanwhile.
  /// May be empty. Is shown each earlier record that is none of the items', before the run claims anything.
  /// @throws SettingError to refuse the run.
  std::function<void(const RecordSummary&)> check_other;
  std::string base;  ///< As in `LedgerLine`; the ledger fills it in.
};

/// The latest record of each output in a folder, sorted into those of a run's items and the rest.
/// Lines point into the files that were added.
class KnownRecords {
 public:
  /// A line that is about none of the run's output names.
  struct Other {
    std::string_view line;
    std::string input;
    Within within;
    std::string path;  ///< The first file that it holds, if any.
    bool ok = false;
    bool is_claim = false;
    /// It is an item's after all, and is here only to supersede older lines about its path.
    bool is_own = false;
    bool may_supersede = false;  ///< False in the folder's state, which is oldest and has each output once.
  };

  explicit KnownRecords(const RunClaim& run);

  /// Later files win. With `refuse_conflicts`: @throws SettingError if an item would take another input's
  /// output.
  void add(const LedgerFile& file, bool refuse_conflicts);

  /// Replaces an item's line. A stream of frames has a line for each frame, and this adds one.
  void set(std::size_t item, std::string_view line);

  /// The lines that were added for a stream, with those that follow one another in their file joined.
  [[nodiscard]] std::span<const std::string_view> lines_of_stream(std::size_t item) const;

  /// The latest line about a path that is none of the items', or nothing. For a run that has a stream of
  /// frames, this is safe on any thread after `index_others`.
  [[nodiscard]] std::string_view line_at(std::string_view path) const;
  void index_others();

  /// Empty if the item has none.
  [[nodiscard]] std::string_view line_of(std::size_t item) const { return own_[item]; }

  /// Whether any run has written, or may have written, the first file of an item.
  [[nodiscard]] bool is_on_record(std::size_t item) const { return on_record_[item]; }

  /// Warns of the items that would get an output beside one that they already have under another name.
  void warn_of_second_outputs(Warnings& warnings) const;

  /// The other records that still hold, in the order that they came. One holds while its output is there. A
  /// failure without an output holds while its input is there, until a run reads that input again.
  [[nodiscard]] std::vector<const Other*> others() const;

 private:
  struct InputKey {
    std::string_view input;
    const Within* within;

    bool operator==(const InputKey& other) const { return input == other.input && *within == *other.within; }
  };
  struct InputKeyHash {
    std::size_t operator()(const InputKey& key) const {
      const std::hash<std::string_view> hash;
      return hash(key.input) + 31 * hash(key.within->image) + 37 * hash(key.within->member) +
             41 * hash(key.within->cloud) + key.within->frame;
    }
  };

  void add_record(const LedgerFile& file, std::string_view line, RecordSummary record, bool refuse_conflicts);
  void refuse_conflict(const LedgerFile& file, const RecordSummary& record, const Item& item) const;
  [[nodiscard]] bool is_same_input(const Item& item, const RecordSummary& record,
                                   std::string_view base) const;
  [[nodiscard]] bool is_from_here(const std::string& input, std::string_view base) const;
  [[nodiscard]] std::string path_from_here(const std::string& input, std::string_view base) const;
  [[nodiscard]] std::string_view plain_spelling(std::string_view path) const;
  std::optional<std::size_t> find_by_input(const RecordSummary& record, std::string_view base);
  std::optional<std::size_t> find_by_path(std::string_view path);
  [[nodiscard]] bool has_name(std::size_t item, std::string_view path) const;
  [[nodiscard]] std::vector<const Other*> latest_others() const;

  const RunClaim& run_;
  std::string here_;  // The working folder, with a slash.
  std::vector<std::string_view> own_;
  std::vector<bool> on_record_;
  std::size_t expected_ = 0;  // Records mostly come in the items' order, which spares building the two maps.
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::unordered_map<InputKey, std::size_t, InputKeyHash> by_input_;
  std::deque<Other> others_;
  std::unordered_map<std::string_view, std::string_view> lines_by_path_;
  std::unordered_map<std::size_t, std::vector<std::string_view>> streams_;
  std::vector<std::pair<std::size_t, std::string>> other_names_;  // Items, and where their input went before.
};

}  // namespace tensorprep
