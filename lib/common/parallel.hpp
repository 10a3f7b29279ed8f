#pragma once

#include <cstddef>
#include <functional>

namespace tensorprep {

/// Calls `body` for 0 to `count` - 1 on oneTBB's threads. A single index runs on the caller's.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace tensorprep
