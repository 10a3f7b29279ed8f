#pragma once

#include "kernels/voxel/plan.hpp"
#include "lib/common/named.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {

struct VoxelPreset {
  std::string_view description;
  VoxelSettings settings;
  std::vector<std::string> fields;  ///< The columns that it takes from a file that names them.
  float full_intensity = 0;         ///< The greatest intensity in the data set's scans, or 0 if none is set.
  std::string_view reference = "spconv's voxelizer";
  SweepRule sweep_rule = SweepRule::openpcdet;
  int sweep_count = 10;
  CellRule cell_rule = CellRule::spconv;
};

/// Models' grids and caps at test time. The first is the default.
const Names<VoxelPreset>& voxel_presets();

/// A table of the presets' grids, for help.
std::string describe_voxel_presets();

}  // namespace tensorprep
