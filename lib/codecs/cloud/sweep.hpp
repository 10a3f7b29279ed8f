#pragma once

#include <array>
#include <optional>
#include <string>

namespace tensorprep {

/// The first three rows of a 4x4 matrix whose last row is 0, 0, 0, 1.
using Transform = std::array<double, 12>;

/// One turn of the lidar, as a list of sweeps or a data set's tables describe it.
struct ListedSweep {
  std::string path;
  std::optional<Transform> transform;  ///< Into the key frame. The key frame itself has none.
  double time_lag = 0;
};

}  // namespace tensorprep
