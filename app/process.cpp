#include "app/process.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// The quota of one control group in cores, rounded up. Version 2 has both numbers in `cpu.max`, and version
/// 1 has a file for each. Without a quota, the first is "max" or -1.
std::optional<std::int64_t> quota_in_cores(const std::filesystem::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional((quota + period - 1) / period) : std::nullopt;
}

}  // namespace

void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) != -1) continue;
    // A new descriptor gets the lowest free number, which is this one. O_PATH allows neither reading nor
    // writing.
    if (::open("/dev/null", O_PATH) != stream)
      fail<SystemError>("cannot fill a closed standard stream: {}", last_error());
  }
}

int usable_cores() {
  std::int64_t cores = thread_count();
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    std::string_view group = line;  // Such as "0::/a/b", or in version 1 "4:cpu,cpuacct:/a/b".
    take_until(group, ':');
    const std::string_view controllers = take_until(group, ':');
    if (!controllers.empty() && std::ranges::count(split(controllers, ','), "cpu") == 0) continue;
    // The quota of every group above holds too. A container sees its own group as the topmost.
    const std::filesystem::path top = std::filesystem::path("/sys/fs/cgroup") / controllers;
    for (std::filesystem::path below = std::filesystem::path(group).relative_path();;
         below = below.parent_path()) {
      cores = std::min(cores, quota_in_cores(top / below).value_or(cores));
      if (below.empty()) break;
    }
  }
  return static_cast<int>(cores);
}

}  // namespace tensorprep
