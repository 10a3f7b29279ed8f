// Takes the place of lib/common/parallel.cpp under ThreadSanitizer. The system's oneTBB is not instrumented,
// so the sanitizer would not see its synchronisation, and would report every loop as a race.

#include <atomic>
#include <future>

#include "lib/common/parallel.hpp"

namespace tensorprep {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) body(index);
  };
  std::future<void> helper = std::async(count > 1 ? std::launch::async : std::launch::deferred, work);
  work();
  helper.get();
}

}  // namespace tensorprep
