#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "lib/common/require.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/files/module.hpp"

namespace tensorprep {
namespace {

pid_t start(std::string path, int input, int output) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
  // In a group of its own it does not get the terminal's Ctrl-C, which would pass for damage to the input.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  const std::array<char*, 2> arguments{path.data(), nullptr};
  pid_t process = 0;
  const int error = ::posix_spawn(&process, path.c_str(), &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail<SystemError>("the module {} cannot be started: {}", path, last_error());
  return process;
}

}  // namespace

bool run_module_program(const std::string& path, std::string_view input, std::span<std::byte> output) {
  // The input is a file in memory, so that neither side waits for the other to read.
  const std::string what = "the input of " + path;
  const Descriptor request(::memfd_create("request", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!request || ::pipe2(ends.data(), O_CLOEXEC) != 0) fail_writing(what);
  Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  write_all(request.get(), input, what);
  ::lseek(request.get(), 0, SEEK_SET);
  const pid_t process = start(path, request.get(), writing.get());
  writing = Descriptor();

  while (!output.empty()) {
    const ssize_t count = ::read(reading.get(), output.data(), output.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    output = output.subspan(count);
  }
  reading = Descriptor();
  // A caller that ignores SIGCHLD gets no status, so only the output says whether all went well.
  int status = 0;
  while (::waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  if (output.empty()) return true;
  constexpr int kLoaderFailed = 127;
  require(!WIFEXITED(status) || WEXITSTATUS(status) != kLoaderFailed,
          "the module {} does not load; ldd shows which library it lacks", path);
  require(!WIFSIGNALED(status) || (WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGTERM),
          "the module {} was killed from outside", path);
  return false;
}

}  // namespace tensorprep
