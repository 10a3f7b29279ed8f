#pragma once

#include <vector>

#include "tensorprep/voxelize.hpp"

namespace tensorprep::test {

struct VoxelArrays {
  std::vector<std::byte> voxels;
  std::vector<std::int32_t> coords;
  std::vector<std::int32_t> num_points;
  std::vector<VoxelCounts> counts;
};

/// spconv's rule as a plain loop over a map. Under `dynamic`, `least_rows` pads each cloud with empty rows.
VoxelArrays plain_voxelize(const std::vector<std::vector<float>>& clouds, const VoxelSettings& settings,
                           std::size_t least_rows = 0);

}  // namespace tensorprep::test
