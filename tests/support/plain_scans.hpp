#pragma once

// Plain loops for what happens to a scan before its voxels are found.

#include "kernels/voxel/merge.hpp"
#include "tensorprep/voxelize.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {

/// A turn about z with a slight tilt, and a step of a few metres.
std::array<double, 12> random_pose(Random& random);

/// All sweeps are in host memory.
std::vector<float> plain_merge(std::span<const Sweep> sweeps, const SweepSettings& merging, int point_values);

bool plain_camera_sees(const Camera& camera, PointFilter rule, const float* point);

}  // namespace tensorprep::test
