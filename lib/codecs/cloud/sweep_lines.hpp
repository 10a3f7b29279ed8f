#pragma once

// JSON Lines that list the sweeps of each cloud.

#include <vector>

#include "lib/codecs/cloud/sweep.hpp"
#include "lib/common/bytes.hpp"

namespace tensorprep {

struct SweepLine {
  std::size_t number = 0;  ///< From 1.
  std::string name;
  std::vector<ListedSweep> sweeps;  ///< The key frame comes first. After a fault, some may be missing.
  std::string fault;
};

/// An entry for each line that is not blank. `file` is followed by `kReadPadding`.
/// @throws InputError if it is no such file at all.
std::vector<SweepLine> read_sweep_lines(const Bytes& file);

}  // namespace tensorprep
