#pragma once

#include <optional>
#include <string>

#include "lib/common/bytes.hpp"
#include "lib/common/limits.hpp"

namespace tensorprep {

/// Reads a whole file or pipe. @throws Error, without the path, if it is missing, empty or longer than
/// `max_bytes`.
Bytes read_file(const std::string& path, std::uint64_t max_bytes = kMaxFileBytes);

/// Fills `out` from `offset` on.
/// @throws Error, without the path, if the file cannot be read, or no longer has `file_size` bytes.
void read_file_range(const std::string& path, std::uint64_t file_size, std::uint64_t offset,
                     std::span<std::byte> out);

/// What is left of it.
Bytes read_standard_input();

/// `-` names standard input.
Bytes read_file_or_stdin(const std::string& path);

/// A file's device and inode, which all of its names share.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;

struct FileStatus {
  std::uint64_t size = 0;
  std::int64_t modified = 0;  ///< The mtime, in nanoseconds.
  std::int64_t changed = 0;   ///< The ctime, which no program can set back.
  FileIdentity identity;
  bool is_folder = false;
  bool is_special = false;  ///< A pipe, a socket or a device.
  friend bool operator==(const FileStatus&, const FileStatus&) = default;
};

/// Follows links. Empty, with `errno` set, if there is no such file.
std::optional<FileStatus> status_of(const std::string& path);

/// As the other `read_file_range`, for a file that must also keep its inode and its time. Otherwise the
/// offset of one part of it could lead into another.
void read_file_range(const std::string& path, const FileStatus& expected, std::uint64_t offset,
                     std::span<std::byte> out);

inline bool is_folder(const std::string& path) { return status_of(path).value_or(FileStatus{}).is_folder; }

/// Whether writing `content` to `path` would replace a file that holds something else.
bool would_change(const std::string& path, std::string_view content);

/// A file's bytes in address space, for files that may not fit in memory.
class MappedFile {
 public:
  /// @throws Error, without the path, if it cannot be read.
  explicit MappedFile(const std::string& path);

  [[nodiscard]] std::string_view text() const { return {data_.get(), size_}; }

  /// Gives back the pages read so far. They come back if they are read again.
  void release() const;

 private:
  std::shared_ptr<char> data_;
  std::size_t size_ = 0;
};

}  // namespace tensorprep
