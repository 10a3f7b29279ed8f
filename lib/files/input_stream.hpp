#pragma once

#include <functional>

#include "lib/common/bytes.hpp"
#include "lib/files/descriptor.hpp"

namespace tensorprep {

/// A read was waiting when the run stopped. This is no Error, since nobody is at fault.
struct Interrupted : std::exception {};

/// A file or a pipe that is read once from start to end, with a look ahead. It never waits for more bytes
/// than it was asked for, so the writer of a pipe may wait for an answer before it sends the next.
class InputStream {
 public:
  /// `should_stop` is asked every so often while a pipe has nothing to read.
  /// @throws InputError, without the path, if `file` could not be opened.
  InputStream(Descriptor file, std::function<bool()> should_stop);

  /// The next bytes, which stay unread: at least `count`, unless the stream ends first. The text lasts until
  /// the next call. @throws InputError past the limit for a file; Interrupted.
  std::string_view peek(std::size_t count);

  /// Reads `count` bytes, or fewer at the end. It throws as `peek` does.
  Bytes take(std::uint64_t count);

  /// Passes over `count` bytes that `peek` has given, or any number of a plain file.
  void skip(std::uint64_t count);

  /// The bytes that have been taken or skipped.
  [[nodiscard]] std::uint64_t position() const { return position_; }

 private:
  /// Returns 0 at the end.
  std::size_t read_some(std::uint8_t* out, std::size_t room);

  Descriptor file_;
  std::function<bool()> should_stop_;
  Bytes buffer_;
  std::string_view unread_;  // Within the buffer.
  std::uint64_t position_ = 0;
  bool has_ended_ = false;  // A terminal would wait again if it were asked again.
};

/// The `should_stop` for a plain file, whose reads do not wait.
inline bool never_stop() { return false; }

/// A descriptor of its own.
inline Descriptor standard_input() { return Descriptor(::dup(STDIN_FILENO)); }

}  // namespace tensorprep
