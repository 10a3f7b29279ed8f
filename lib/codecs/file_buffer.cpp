#include "lib/codecs/file_buffer.hpp"

#include <utility>

namespace tensorprep {
namespace {

/// A larger buffer would not stay in the cache, and each thread keeps one for good.
constexpr std::size_t kMaxSpareBytes = std::size_t{1} << 20;

thread_local Bytes spare_buffer;

}  // namespace

void FileBuffer::read(const Part& part) {
  const std::size_t bytes = checked_size_of(part) + kReadPadding;
  buffer_ = bytes <= spare_buffer.size() ? std::exchange(spare_buffer, {}) : Bytes(bytes);
  file_ = read_whole_into(part, buffer_.slice(0, bytes));
}

void FileBuffer::recycle() {
  if (buffer_.size() <= kMaxSpareBytes) spare_buffer = buffer_;
  release();
}

}  // namespace tensorprep
