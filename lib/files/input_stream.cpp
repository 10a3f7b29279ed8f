#include "lib/files/input_stream.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

#include "lib/common/limits.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kMinBufferBytes = std::size_t{64} << 10;

}  // namespace

InputStream::InputStream(Descriptor file, std::function<bool()> should_stop)
    : file_(std::move(file)), should_stop_(std::move(should_stop)) {
  if (!file_) fail("{}", last_error());
  // With a pipe's usual 64 KiB, its two ends would take turns fifty times for each frame of 1080p. If this
  // fails, the file is no pipe, or it stays as it is.
  constexpr int kPipeBytes = 1 << 20;
  ::fcntl(file_.get(), F_SETPIPE_SZ, kPipeBytes);
}

std::size_t InputStream::read_some(std::uint8_t* out, std::size_t room) {
  constexpr int kWaitMilliseconds = 100;
  while (!has_ended_) {
    if (should_stop_()) throw Interrupted();
    pollfd readable{file_.get(), POLLIN, 0};
    if (TEMP_FAILURE_RETRY(::poll(&readable, 1, kWaitMilliseconds)) == 0) continue;
    const ssize_t got = TEMP_FAILURE_RETRY(::read(file_.get(), out, room));
    if (got > 0) return got;
    if (got < 0 && errno != EAGAIN) fail("{}", last_error());
    has_ended_ = got == 0;
  }
  return 0;
}

std::string_view InputStream::peek(std::size_t count) {
  check_file_limit(count);
  while (unread_.size() < count && !has_ended_) {
    std::size_t start = unread_.empty() ? 0 : unread_.data() - buffer_.text().data();
    if (start + unread_.size() == buffer_.size()) {
      // The buffer grows with what has come, and not with what a damaged header asks for.
      const std::size_t wanted = std::max(2 * unread_.size(), kMinBufferBytes);
      const Bytes next = wanted <= buffer_.size() ? buffer_ : Bytes(wanted);
      std::ranges::copy(unread_, next.data());
      buffer_ = next;
      start = 0;
    }
    unread_ = buffer_.text().substr(start, unread_.size());
    const std::size_t end = start + unread_.size();
    unread_ =
        buffer_.text().substr(start, unread_.size() + read_some(buffer_.data() + end, buffer_.size() - end));
  }
  return unread_;
}

Bytes InputStream::take(std::uint64_t count) {
  check_file_limit(count);
  // Small frames are read many at a time, and large ones straight into their own memory.
  const std::string_view buffered = (count < kMinBufferBytes ? peek(count) : unread_).substr(0, count);
  const Bytes bytes(count);
  std::ranges::copy(buffered, bytes.data());
  unread_.remove_prefix(buffered.size());
  std::size_t size = buffered.size();
  while (size < count && !has_ended_) size += read_some(bytes.data() + size, count - size);
  position_ += size;
  return bytes.slice(0, size);
}

void InputStream::skip(std::uint64_t count) {
  const std::size_t buffered = std::min<std::uint64_t>(count, unread_.size());
  unread_.remove_prefix(buffered);
  position_ += count;
  if (count > buffered && ::lseek(file_.get(), static_cast<off_t>(count - buffered), SEEK_CUR) < 0)
    fail("{}", last_error());
}

}  // namespace tensorprep
