#pragma once

// Moving values into and within the caller's memory, on either side.

#include "lib/recipes/recipe.hpp"

namespace tensorprep {

/// If a finished task has room, copies there whatever it did not write there itself, and frees the task's own
/// copy. `workspace` is needed only for room on the device, where the copies are enqueued.
void move_into_room(Task& task, Workspace* workspace);

/// As `memmove`, in device memory if there is a `workspace`.
void move_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Workspace* workspace);

}  // namespace tensorprep
