// A library that the tests preload into the program, to stage what is hard to arrange for real: a kill at an
// exact step, and the locks of network file systems. It is steered by two environment variables.
//
//   SIGNAL_AT=CALL:N:SIGNAL   raises SIGNAL just before the Nth call of `rename` or `unlink`.
//   LOCKS=absent              makes `flock` fail with ENOSYS, as on Lustre without its mount option.
//   LOCKS=local               grants every lock, as when the holder is on another node.
//   LOCKS=mandatory           refuses to map a file that is locked through another descriptor, as SMB does.

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void count_call(std::string_view call) {
  static std::atomic<long> calls = 0;
  const std::string_view wanted = setting("SIGNAL_AT");
  if (!wanted.starts_with(call)) return;
  char* rest = nullptr;
  if (++calls == std::strtol(wanted.data() + call.size() + 1, &rest, 10))
    std::raise(static_cast<int>(std::strtol(rest + 1, nullptr, 10)));
}

bool is_locked_elsewhere(int descriptor) {
  if (::syscall(SYS_flock, descriptor, LOCK_SH | LOCK_NB) != 0) return true;
  ::syscall(SYS_flock, descriptor, LOCK_UN);
  return false;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
extern "C" {

int rename(const char* from, const char* to) noexcept {
  count_call("rename");
  return ::renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char* path) noexcept {
  count_call("unlink");
  return ::unlinkat(AT_FDCWD, path, 0);
}

int flock(int descriptor, int operation) noexcept {
  if (setting("LOCKS") == "local") return 0;
  if (setting("LOCKS") != "absent") return static_cast<int>(::syscall(SYS_flock, descriptor, operation));
  errno = ENOSYS;
  return -1;
}

void* mmap(void* address, size_t bytes, int protection, int flags, int descriptor, off_t offset) noexcept {
  if (descriptor < 0 || setting("LOCKS") != "mandatory" || !is_locked_elsewhere(descriptor))
    return reinterpret_cast<void*>(::syscall(SYS_mmap, address, bytes, protection, flags, descriptor, offset));
  errno = EACCES;
  return MAP_FAILED;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
