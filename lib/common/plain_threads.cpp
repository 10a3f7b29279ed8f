// Takes the place of parallel.cpp where oneTBB does not suit. Its threads stay for as long as the process,
// and a forked child would count on them, which rules it out for the Python module. ThreadSanitizer does not
// see its synchronisation, and would report every loop as a race.

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "lib/common/machine.hpp"
#include "lib/common/parallel.hpp"

namespace tensorprep {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body) {
  thread_local bool is_within_loop = false;
  if (count < 2 || is_within_loop) {
    for (std::size_t index = 0; index < count; ++index) body(index);
    return;
  }
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    is_within_loop = true;
    try {
      for (std::size_t index = next++; index < count; index = next++) body(index);
    } catch (...) {
      is_within_loop = false;
      next = count;
      throw;
    }
    is_within_loop = false;
  };
  std::vector<std::future<void>> helpers(std::min<std::size_t>(count, allowed_cores()) - 1);
  // With both policies, a thread that cannot start leaves its share to this one.
  for (std::future<void>& helper : helpers) helper = std::async(work);
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace tensorprep
