#pragma once

#include <optional>

#include "lib/codecs/file_view.hpp"

namespace tensorprep {

/// Reads a file from its first byte to its last, and holds only the latest block. What the reader does not
/// want is read too, because a resumed run needs the checksum of the whole file.
class FilePass {
 public:
  static constexpr std::size_t kBlockBytes = std::size_t{512} << 10;

  explicit FilePass(const FileView& file) : file_(file) {}

  /// The next `count` bytes, which must be in the file. They stay valid until the next call.
  std::string_view take(std::uint64_t count) {
    next_ += count;
    return block_.emplace(file_).substr(next_ - count, count);
  }

  void skip_to(std::uint64_t offset) {
    while (next_ < offset) take(std::min<std::uint64_t>(offset - next_, kBlockBytes));
  }

 private:
  const FileView& file_;
  std::optional<FileView> block_;  // A view keeps all that was read through it, so each block has its own.
  std::uint64_t next_ = 0;
};

}  // namespace tensorprep
