#include "lib/io/file/descriptor.hpp"

#include <cerrno>
#include <system_error>

#include "lib/common/require.hpp"

namespace tensorprep {

std::string last_error() { return std::generic_category().message(errno); }

void fail_writing(const std::string& path) {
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
