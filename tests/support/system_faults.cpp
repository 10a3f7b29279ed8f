// A library that the tests preload into the program, to stage what is hard to arrange for real: a kill at an
// exact step, and the locks of network file systems. It is steered by environment variables.
//
//   SIGNAL_AT=CALL:N:SIGNAL   raises SIGNAL just before the Nth call of `rename` or `unlink`.
//   LOCKS=absent              makes `flock` fail with ENOSYS, as on Lustre without its mount option.
//   LOCKS=local               grants every lock, as when the holder is on another node.
//   LOCKS=mandatory           refuses to map a file that is locked through another descriptor, as SMB does.
//   PATH_LOG=FILE             appends to FILE the path of every call of `open` and `stat`.
//   SLOW_WRITES=MICROSECONDS  delays each call of `pwrite`, as a slow disk would.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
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

void log_path(const char* path) {
  if (setting("PATH_LOG").empty()) return;
  static const int log = ::openat(AT_FDCWD, setting("PATH_LOG").data(), O_WRONLY | O_CREAT | O_APPEND, 0666);
  const std::string line = std::string(path) + '\n';
  if (::write(log, line.data(), line.size()) < 0) std::abort();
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

int open(const char* path, int flags, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  log_path(path);
  return ::openat(AT_FDCWD, path, flags, 0666);
}

int stat(const char* path, struct stat* status) noexcept {
  log_path(path);
  return ::fstatat(AT_FDCWD, path, status, 0);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  if (!setting("SLOW_WRITES").empty()) ::usleep(std::strtol(setting("SLOW_WRITES").data(), nullptr, 10));
  return ::syscall(SYS_pwrite64, descriptor, bytes, count, offset);
}

int flock(int descriptor, int operation) noexcept {
  if (setting("LOCKS") == "local") return 0;
  if (setting("LOCKS") != "absent") return static_cast<int>(::syscall(SYS_flock, descriptor, operation));
  errno = ENOSYS;
  return -1;
}

void* mmap(void* address, size_t bytes, int protection, int flags, int descriptor, off_t offset) noexcept {
  if (descriptor < 0 || setting("LOCKS") != "mandatory" || !is_locked_elsewhere(descriptor))
    return reinterpret_cast<void*>(
        ::syscall(SYS_mmap, address, bytes, protection, flags, descriptor, offset));
  errno = EACCES;
  return MAP_FAILED;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
