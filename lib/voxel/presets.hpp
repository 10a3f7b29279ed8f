#pragma once

#include "lib/common/named.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

struct VoxelPreset {
  VoxelSettings settings;
  std::vector<std::string> fields;  ///< The columns that it takes from a PCD or PLY file.
};

/// OpenPCDet's settings at test time; the first is the default.
const Names<VoxelPreset>& voxel_presets();

}  // namespace tensorprep
