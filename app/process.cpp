#include "app/process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "lib/common/machine.hpp"
#include "lib/common/require.hpp"
#include "lib/files/descriptor.hpp"

namespace tensorprep {

void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) != -1) continue;
    // A new descriptor gets the lowest free number, which is this one. O_PATH allows neither reading nor
    // writing.
    if (::open("/dev/null", O_PATH) != stream)
      fail<SystemError>("cannot fill a closed standard stream: {}", last_error());
  }
}

void with_threads(int threads, const std::function<void()>& body) {
  // That is oneTBB's own default. Asking oneTBB would start it, which a run of one picture does not need.
  if (threads == allowed_cores()) return body();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(body);
}

void tune_allocator(std::uint64_t budget, int threads) {
  // Each input allocates and frees megabytes, and handing those back to the kernel costs more than filling
  // them. So each thread keeps some, in proportion to its share of the budget.
  const auto largest = static_cast<int>(std::clamp<std::uint64_t>(budget / threads / 4, 128 << 10, 32 << 20));
  mallopt(M_MMAP_THRESHOLD, largest);
  mallopt(M_TRIM_THRESHOLD, 2 * largest);
  // Each thread's arena reserves 64 MiB of addresses, which count against a limit whether they are used or
  // not.
  constexpr std::uint64_t kLimitPerArena = std::uint64_t{512} << 20;
  if (const std::optional<std::uint64_t> limit = address_space_limit())
    mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<std::uint64_t>(*limit / kLimitPerArena, 1,
                                                                    std::uint64_t{4} * threads)));
}

}  // namespace tensorprep
