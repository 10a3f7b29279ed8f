#pragma once

#include <deque>
#include <functional>

#include "lib/common/bytes.hpp"
#include "lib/common/limits.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// The size of a part that a codec is to read. @throws InputError if it is empty, or larger than `max_bytes`.
std::uint64_t checked_size_of(const Part& part, std::uint64_t max_bytes = kMaxFileBytes);

/// All of a part, followed by `kReadPadding` zeros. It throws as `checked_size_of` does.
Bytes read_whole(const Part& part, std::uint64_t max_bytes = kMaxFileBytes);

/// The same, into a buffer of exactly the part's size and the padding.
Bytes read_whole_into(const Part& part, const Bytes& padded);

/// Gives the start of a stream: at least `count` bytes, unless it ends first. It may wait for them, and each
/// call ends the life of the text that the one before gave.
using Lookahead = std::function<std::string_view(std::size_t count)>;

/// An encoded file as the reader of its header sees it. The file is either in memory, or a part of which only
/// the ranges that are asked for are read. So the header of a file of gigabytes costs a few kilobytes,
/// wherever in the file it lies.
class FileView {
 public:
  static constexpr std::size_t kStartBytes = std::size_t{256} << 10;

  FileView(std::string_view whole) : size_(whole.size()), window_(whole) {}
  FileView(const Bytes& whole) : FileView(whole.text()) {}
  explicit FileView(const Part& part) : part_(&part), size_(checked_size_of(part)) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Shorter than `count` only at the end of the file. It stays valid for as long as this view does.
  [[nodiscard]] std::string_view substr(std::uint64_t offset, std::uint64_t count) const;

  /// At least the first `count` bytes, and the whole file if that is in memory.
  [[nodiscard]] Bytes start(std::uint64_t count = kStartBytes) const;

 private:
  const Part* part_ = nullptr;
  std::uint64_t size_;
  mutable std::string_view window_;  // The range that was read last.
  mutable std::uint64_t window_offset_ = 0;
  mutable std::deque<Bytes> ranges_;
  mutable std::uint64_t bytes_read_ = 0;
};

}  // namespace tensorprep
