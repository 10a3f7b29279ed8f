#pragma once

// What the program arranges for its whole process. The library must not do any of this, since it may be one
// part of another.

#include <cstdint>
#include <functional>

namespace tensorprep {

/// Must be called before any file is opened. A file would take the number of a closed standard stream, and
/// then receive that stream's text. This fills the number, in such a way that using the stream still fails.
/// @throws SystemError
void reserve_standard_streams();

/// Runs `body` with `for_each_index` on this many threads.
void with_threads(int threads, const std::function<void()>& body);

/// Tunes `malloc` for a run with this budget for data in flight.
void tune_allocator(std::uint64_t budget, int threads);

}  // namespace tensorprep
