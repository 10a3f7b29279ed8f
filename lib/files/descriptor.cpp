#include "lib/files/descriptor.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

#include "lib/common/require.hpp"

namespace tensorprep {

Descriptor open_to_read(const std::string& path, int more_flags) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | more_flags));
  if (!file) check_descriptors_left(path);
  return file;
}

std::string last_error() { return std::generic_category().message(errno); }

void check_descriptors_left(const std::string& path) {
  if (errno != EMFILE && errno != ENFILE) return;
  fail<SystemError>("cannot open {}: {}; raise ulimit -n, or lower `jobs`", path, last_error());
}

void fail_writing(const std::string& path) {
  check_descriptors_left(path);
  const bool name_at_fault = errno == ENAMETOOLONG || errno == EILSEQ || errno == EISDIR;
  const std::string cause = last_error();
  if (name_at_fault) fail("cannot write {}: {}", path, cause);
  fail<SystemError>("cannot write {}: {}", path, cause);
}

void write_all(int descriptor, std::string_view bytes, const std::string& path) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) fail_writing(path);
    bytes.remove_prefix(written);
  }
}

}  // namespace tensorprep
