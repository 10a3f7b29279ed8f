#pragma once

// Results as members of tar archives. Commits only give each sample its place in its archive, which is quick.
// The bytes are written afterwards. A file system takes only one write to a file at a time, so an archive has
// one writing thread, and the others go on with later samples. Where those fill later archives, several are
// written at once.

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "lib/files/atomic_file.hpp"
#include "lib/sinks/file_sink.hpp"

namespace tensorprep {

/// One archive, under its hidden name until it is committed.
class ArchiveFile {
 public:
  /// In a dry run it only counts its bytes.
  ArchiveFile(const std::string& path, const FileOwner* owner, bool dry_run);

  /// With the blocks that end it.
  [[nodiscard]] std::uint64_t size() const;

  /// Whether every member that has a place in it has been written.
  [[nodiscard]] bool has_caught_up() const { return unwritten_ == 0; }

  /// Ends it, and removes the `obsolete` files just before it takes its name.
  void commit(std::span<const std::string> obsolete);

 private:
  friend class ArchiveWriter;

  /// It has either arrays or bytes.
  struct Member {
    std::string header;
    std::uint64_t size = 0;
    std::vector<Array> arrays;
    std::string bytes;
  };

  /// The members of one sample.
  struct Placed {
    std::uint64_t offset;
    std::uint64_t counted_bytes;  ///< Its share of the limit on what may wait.
    std::vector<Member> members;
  };

  std::deque<AtomicFile> file_;  // Empty in a dry run.
  std::uint64_t members_end_ = 0;
  std::deque<Placed> waiting_;              // The writer's mutex guards it.
  std::atomic<std::size_t> unwritten_ = 0;  // Those that wait, and the one that is being written.
};

class ArchiveWriter {
 public:
  explicit ArchiveWriter(const SinkContext& context);

  /// For `Sink::store`. Makes the headers of an outcome's members, and its record, which names `archive`.
  /// @throws InputError if a companion cannot be read, or would take the name of a result.
  void prepare(Outcome& outcome, const std::string& archive) const;

  /// For `Sink::commit`. Puts the members at the end of `archive`, or for a failure makes its record.
  void place(Outcome& outcome, ArchiveFile& archive);

  /// For the sink's calls of these names.
  void catch_up() { write_placed(context_.max_unwritten_bytes); }
  void drain() { write_placed(0); }

 private:
  using Member = ArchiveFile::Member;

  /// Writes the archives that no other thread is writing, and does not return while more than `max_bytes`
  /// wait.
  void write_placed(std::uint64_t max_bytes);

  /// Returns when the archive has caught up, after which another thread may close it.
  void write_waiting(ArchiveFile& archive);
  void write(const AtomicFile& file, ArchiveFile::Placed placed) const;

  const SinkContext& context_;
  std::vector<std::string> suffixes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<ArchiveFile*> unattended_;  // These have samples waiting, and no thread that writes them.
  std::uint64_t unwritten_bytes_ = 0;
  double recent_bytes_ = 0;  // These two give the rate at which one thread has been writing.
  double recent_seconds_ = 0;
  bool has_failed_ = false;
};

}  // namespace tensorprep
