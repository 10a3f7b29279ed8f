#pragma once

#include <cmath>

#include "lib/inspect/readers/stored_array.hpp"

namespace tensorprep {

/// The first three are of the finite values. A long double holds every 64-bit integer exactly.
struct Statistics {
  long double min = INFINITY;
  long double max = -INFINITY;
  long double sum = 0;
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;
};

Statistics statistics_of(const StoredArray& array);

}  // namespace tensorprep
