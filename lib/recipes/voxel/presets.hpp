#pragma once

#include "lib/common/named.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

struct VoxelPreset {
  std::string_view description;
  VoxelSettings settings;
  std::vector<std::string> fields;  ///< The columns that it takes from a PCD or PLY file.
  float full_intensity = 0;         ///< The greatest intensity in the data set's scans, or 0 if none is set.
};

/// OpenPCDet's grids and caps at test time, without its other steps; the first is the default.
const Names<VoxelPreset>& voxel_presets();

}  // namespace tensorprep
