#pragma once

#include "lib/codecs/file_view.hpp"

namespace tensorprep {

/// A whole file in memory. Its buffer can pass to the next file that the same thread reads, which then lands
/// in memory that is still in the cache. malloc would split that memory among the allocations in between.
class FileBuffer {
 public:
  /// As `read_whole`.
  void read(const Part& part);

  [[nodiscard]] const Bytes& bytes() const { return file_; }
  [[nodiscard]] bool is_held() const { return file_.size() != 0; }

  void release() { *this = {}; }

  /// The same, if nothing else refers to the file's bytes.
  void recycle();

 private:
  Bytes buffer_;
  Bytes file_;
};

}  // namespace tensorprep
