#pragma once

#include "lib/common/named.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

struct VoxelPreset {
  VoxelSettings settings;
  std::vector<std::string> fields;
  float full_intensity = 0;  ///< The greatest intensity in the data set's scans, or 0 if there is no such
                             ///< bound.  ///< The columns that it takes from a PCD or PLY file.
};

/// OpenPCDet's settings at test time; the first is the default.
const Names<VoxelPreset>& voxel_presets();

}  // namespace tensorprep
