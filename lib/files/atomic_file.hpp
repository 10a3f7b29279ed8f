#pragma once

#include <deque>
#include <functional>
#include <span>
#include <string>

#include "lib/files/descriptor.hpp"
#include "lib/files/read_file.hpp"

namespace tensorprep {

/// A run that writes into a folder. Its temporary files carry its name, so that they need no locks, and so
/// that what a killed run left can be told from what a run on another machine is still writing.
struct FileOwner {
  std::string name;
  std::string folder;
  FileIdentity folder_identity;

  /// @throws SystemError if `folder` no longer names the folder that the run began in.
  void check_folder() const;
};

/// A file that takes its name whole or not at all. Until `commit` it is a hidden file beside its place.
class AtomicFile {
 public:
  /// Creates missing folders. A file without an owner takes over what a killed writer of the same name left,
  /// and waits for one that is alive.
  explicit AtomicFile(std::string path, const FileOwner* owner = nullptr);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Short pieces are gathered before they are written.
  void write(std::string_view bytes);

  /// Replaces the first bytes.
  void rewrite_start(std::string_view bytes);

  /// Any number of threads may call this at once, on a file that `write` is not used for. Gaps read as zeros.
  void write_at(std::uint64_t offset, std::string_view bytes) const;

  /// Ends the writing, so that only the renaming is left to fail.
  void finish();
  void commit();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void open_temporary(std::string_view owner_name, int more_flags);
  void open_locked();
  void write_gathered();
  [[noreturn]] void report_failure() const;

  std::string path_;
  const FileOwner* owner_;
  std::string temporary_;  // Empty once it is committed.
  Descriptor file_;
  Descriptor folder_;  // Of a file without an owner, which nobody else would clear if its folder were moved.
  Descriptor lock_;    // A duplicate of `file_`, which keeps its lock until it has been renamed.
  std::string gathered_;
};

/// Writes a part of a file as if that were a file of its own.
class FileRange {
 public:
  /// The part begins at `offset`, and `before` goes just in front of it.
  FileRange(const AtomicFile& file, std::uint64_t offset, std::string before)
      : file_(file), start_(offset), next_(offset - before.size()), gathered_(std::move(before)) {}

  void write(std::string_view bytes);
  void rewrite_start(std::string_view bytes);
  void finish();

 private:
  const AtomicFile& file_;
  std::uint64_t start_;
  std::uint64_t next_;  // Where the gathered bytes go.
  std::string gathered_;
};

/// Commits the files of one result, and removes `obsolete` ones of an older result. A kill on the way never
/// leaves files of both results. The first file goes first and comes back last, so where it is, the rest are
/// too.
void commit_together(std::deque<AtomicFile>& files, std::span<const std::string> obsolete = {});

void write_file(const std::string& path, std::string_view bytes, const FileOwner* owner = nullptr);

void create_folder(const std::string& path);

/// Removes, at any depth, the temporary files of the owners that `has_ended` names. It is asked about the
/// empty name for files without an owner, which are removed only if no process has them locked.
void remove_abandoned_files(const std::string& folder,
                            const std::function<bool(std::string_view owner)>& has_ended);

}  // namespace tensorprep
