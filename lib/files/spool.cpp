#include "lib/files/spool.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>

namespace tensorprep {
namespace {

constexpr std::size_t kHeldBytes = std::size_t{4} << 20;

}  // namespace

void Spool::write(std::string_view bytes) {
  if (held_.size() + bytes.size() <= kHeldBytes) {
    held_.append(bytes);
    return;
  }
  if (!file_) {
    std::string name = neighbour_.substr(0, neighbour_.rfind('/') + 1) + ".tensorprep-XXXXXX.tmp";
    file_ = Descriptor(::mkostemps(name.data(), 4, O_CLOEXEC));
    if (!file_) fail_writing(neighbour_);
    ::unlink(name.c_str());
  }
  write_all(file_.get(), held_, neighbour_);
  write_all(file_.get(), bytes, neighbour_);
  held_.clear();
}

void Spool::drain(const std::function<void(std::string_view)>& take) {
  std::string piece(file_ ? kHeldBytes : 0, '\0');
  for (off_t offset = 0; file_;) {
    const ssize_t got = TEMP_FAILURE_RETRY(::pread(file_.get(), piece.data(), piece.size(), offset));
    if (got < 0) fail_writing(neighbour_);
    if (got == 0) file_ = Descriptor();
    take({piece.data(), static_cast<std::size_t>(got)});
    offset += got;
  }
  take(held_);
}

}  // namespace tensorprep
