#pragma once

// The files that go with a lidar scan. A source finds them, and the recipe reads them.

#include <array>
#include <optional>
#include <vector>

#include "tensorprep/sample.hpp"

namespace tensorprep {

struct NamedPart {
  std::string name;  ///< Its path, which messages give.
  std::shared_ptr<const Part> content;
};

/// An earlier turn of the lidar, whose points join those of the key frame.
struct OlderSweep {
  NamedPart file;
  /// The first three rows of the matrix from this sweep's frame to the key frame's. There is none where the
  /// key frame stands in for a history that it does not have.
  std::optional<std::array<double, 12>> transform;
  double time_lag = 0;
};

struct ScanFiles {
  std::optional<NamedPart> calibration;
  std::optional<NamedPart> picture;  ///< The camera's. Only its size is read.
  std::optional<NamedPart> labels;
  double time_lag = 0;  ///< Of the scan itself, which is the key frame.
  std::vector<OlderSweep> older_sweeps;
};

}  // namespace tensorprep
