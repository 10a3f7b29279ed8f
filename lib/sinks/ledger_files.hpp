#pragma once

// What runs leave in a folder's `.tensorprep/`. A scope is a manifest's name: the whole folder's, or a
// shard's.
//   SCOPE.state      every record as of the last run that ended, with what a resumed run compares
//   SCOPE.N.journal  the same for a run that has not ended
//   SCOPE.N.lock     locked for as long as that run lives. The journal itself is not, because on SMB nobody
//                    else could then read it.
//   shards           names the sharded run to which every shard's file here is known to belong
//   merged           there from a merge until the next run starts
//   NNNNNN.tar.mark  shows that a run has packed that archive, and from which lines
// The first two have the manifest's first line, and then the fields of `LedgerLine` with tabs between.

#include <functional>
#include <vector>

#include "lib/files/descriptor.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sinks/manifest.hpp"
#include "lib/sinks/output_options.hpp"

namespace tensorprep {

constexpr std::string_view kWholeScope = "manifest";
constexpr std::string_view kClaimStamp = "claim";

/// In the `files` of a claim whose run will journal each picture before it names it. A claim by release 1.0
/// lacks this, and may stand for a file that was written.
constexpr std::string_view kNothingWritten = "-";

/// After this much of it has been read, a mapped file's pages are given back.
constexpr std::uint64_t kBytesInMemory = std::uint64_t{32} << 20;

std::string scope_of(const std::optional<Shard>& shard);
std::optional<Shard> shard_of(std::string_view scope);

/// `folder` ends with a slash.
inline std::string manifest_path(const std::string& folder, std::string_view scope) {
  return fmt::format("{}{}.jsonl", folder, scope);
}
inline std::string state_folder(const std::string& folder) { return folder + ".tensorprep/"; }
inline std::string state_path(const std::string& folder, std::string_view scope) {
  return fmt::format("{}{}.state", state_folder(folder), scope);
}
inline std::string archive_mark_path(const std::string& folder, std::string_view archive) {
  return fmt::format("{}{}.mark", state_folder(folder), archive);
}
inline std::string merged_mark_path(const std::string& folder) { return state_folder(folder) + "merged"; }

/// The lock of the run that writes a journal.
std::string run_lock_path(std::string_view journal_path);

/// The content of `shards` or `merged`; empty if it is not there.
std::string read_mark(const std::string& path);

/// Whether a text file holds a zero byte. It is not kept in memory.
bool has_zero_fill(const MappedFile& file);

struct LedgerLine {
  std::string_view stamp;
  /// With commas between: its files' sizes or, if it failed, the paths of its older files in hexadecimal.
  std::string_view files;
  /// In hexadecimal: the way from the folder to where a relative input's path starts.
  std::string_view base;
  std::string_view record;

  /// A manifest's line is a record alone.
  explicit LedgerLine(std::string_view line);

  /// None if it is damaged.
  [[nodiscard]] std::optional<RecordSummary> summary() const;

  /// None unless its record succeeded, and it has the size of that file.
  [[nodiscard]] std::optional<std::uint64_t> size_of_file(std::size_t index) const;
};

struct LedgerFile {
  std::string path;
  std::string scope;
  std::uint64_t journal = 0;  ///< Its number; 0 for a state, or for a manifest that has none.
  bool is_live = false;
  FileStatus status;
  MappedFile content;
  bool is_damaged = false;         ///< As after a power cut. Nothing in it counts.
  mutable std::string comparable;  ///< What `comparable_header` has worked out.

  /// How a journal's run names its temporary files.
  [[nodiscard]] std::string owner_name() const { return fmt::format("{}.{}", scope, journal); }

  [[nodiscard]] std::string_view header() const;

  /// Headers are compared only in this form.
  [[nodiscard]] const std::string& comparable_header() const;

  /// Visits the whole lines after the first, without keeping the file in memory.
  void for_each_line(const std::function<void(std::string_view)>& visit) const;
};

/// Oldest first within a scope, and the whole folder's scope first. The caller holds the folder's lock.
/// With `only_shard`, the files of all other shards are left unopened.
std::vector<LedgerFile> list_ledger_files(const std::string& folder, std::string_view only_shard = {});

/// The files that the manifest beside `stack` lists, if there is one.
std::vector<std::string> recorded_stack_files(const std::string& stack);

/// Creates the folder if need be, and waits for other runs to let go of it.
Descriptor lock_folder(const std::string& folder);

/// Keeps runs from starting or ending meanwhile, and creates nothing.
Descriptor lock_folder_to_read(const std::string& folder);

}  // namespace tensorprep
