#pragma once

#include <cstddef>
#include <functional>

namespace tensorprep {

/// Calls `body` for 0 to `count` - 1 on oneTBB's threads. A single index runs on the caller's.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body);

/// The threads that `for_each_index` uses.
int thread_count();

/// Runs `body` with `for_each_index` on this many threads.
void with_threads(int threads, const std::function<void()>& body);

}  // namespace tensorprep
