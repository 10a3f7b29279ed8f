#pragma once

// Results as members of tar archives. Commits only give each sample its place in its archive, which is quick.
// Any thread then writes the bytes there, so one archive can take them as fast as a folder does.

#include <atomic>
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

  std::deque<AtomicFile> file_;  // Empty in a dry run.
  std::uint64_t members_end_ = 0;
  std::atomic<std::size_t> unwritten_ = 0;
};

class ArchiveWriter {
 public:
  explicit ArchiveWriter(const SinkContext& context);

  /// For `Sink::store`. Makes the headers of an outcome's members, and its record, which names `archive`.
  /// @throws InputError if a companion cannot be read, or would take the name of a result.
  void prepare(Outcome& outcome, const std::string& archive) const;

  /// For `Sink::commit`. Puts the members at the end of `archive`, or for a failure makes its record.
  void place(Outcome& outcome, ArchiveFile& archive);

  /// For `Sink::catch_up`.
  void write_placed();

 private:
  /// It has either arrays or bytes.
  struct Member {
    std::string header;
    std::uint64_t size = 0;
    std::vector<Array> arrays;
    std::string bytes;
  };

  struct Placed {
    ArchiveFile* archive;
    std::uint64_t offset;
    std::vector<Member> members;
  };

  const SinkContext& context_;
  std::vector<std::string> suffixes_;
  std::mutex mutex_;
  std::deque<Placed> placed_;
};

}  // namespace tensorprep
