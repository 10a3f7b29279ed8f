#include "lib/common/machine.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

namespace tensorprep {
namespace {

namespace fs = std::filesystem;

/// Visits the folder of the process's control group for one controller, and those of all groups above it,
/// whose limits hold too. A container sees its own group as the topmost.
void for_each_control_group(const std::string& controller,
                            const std::function<void(const fs::path&)>& visit) {
  std::ifstream memberships("/proc/self/cgroup");
  // A line is like "0::/a/b", or in version 1 like "4:cpu,cpuacct:/a/b".
  for (std::string number, controllers, group; std::getline(memberships, number, ':') &&
                                               std::getline(memberships, controllers, ':') &&
                                               std::getline(memberships, group);) {
    if (!controllers.empty() && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos)
      continue;
    for (fs::path below = fs::path(group).relative_path();; below = below.parent_path()) {
      visit(fs::path("/sys/fs/cgroup") / controllers / below);
      if (below.empty()) break;
    }
  }
}

/// The quota of one control group in cores, rounded up. Version 2 has both numbers in `cpu.max`, and version
/// 1 has a file for each. Without a quota, the first is "max" or -1.
std::optional<std::int64_t> quota_in_cores(const fs::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional((quota + period - 1) / period) : std::nullopt;
}

}  // namespace

int allowed_cores() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : static_cast<int>(std::thread::hardware_concurrency());
}

int usable_cores() {
  std::int64_t cores = allowed_cores();
  for_each_control_group(
      "cpu", [&](const fs::path& group) { cores = std::min(cores, quota_in_cores(group).value_or(cores)); });
  return static_cast<int>(cores);
}

std::optional<std::uint64_t> address_space_limit() {
  std::uint64_t tightest = RLIM_INFINITY;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0)
      tightest = std::min<std::uint64_t>(tightest, limit.rlim_cur);
  }
  return tightest == RLIM_INFINITY ? std::nullopt : std::optional(tightest);
}

int threads_that_fit(int wanted, std::uint64_t bytes_each) {
  return static_cast<int>(
      std::clamp<std::uint64_t>(address_space_limit().value_or(UINT64_MAX) / 4 / bytes_each, 1, wanted));
}

std::uint64_t default_memory_budget() {
  constexpr std::uint64_t kMaxBudget = std::uint64_t{2} << 30;
  std::uint64_t limit = address_space_limit().value_or(UINT64_MAX);
  for_each_control_group("memory", [&](const fs::path& group) {
    // The first name is version 2's. Without a limit it holds "max", which is no number.
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::uint64_t bytes = 0; std::ifstream(group / name) >> bytes) limit = std::min(limit, bytes);
    }
  });
  return std::clamp<std::uint64_t>(limit / 4, 1, kMaxBudget);
}

}  // namespace tensorprep
