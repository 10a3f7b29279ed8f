#pragma once

// Plans for the kernels that crop a scan or merge sweeps.

#include <optional>

#include "kernels/voxel/merge.hpp"
#include "lib/codecs/cloud/kitti_calibration.hpp"

namespace tensorprep {

/// Gives the sweep the filter and the motion of the rule. Without a transform it is only filtered.
SweepWork as_older_sweep(SweepWork sweep, const std::optional<Affine<double>>& transform, SweepRule rule);

Camera camera_of(const KittiCalibration& calibration, Size picture);

}  // namespace tensorprep
