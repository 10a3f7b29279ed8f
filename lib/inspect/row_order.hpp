#pragma once

#include "lib/inspect/result_file.hpp"

namespace tensorprep {

/// Puts voxels into the order of their `coords`, in memory, so that their first order no longer shows.
/// Without `coords`, the rows of each array's first axis go by their values.
void sort_rows(std::span<ResultArray> arrays);

}  // namespace tensorprep
