#pragma once

// Poses as matrices. The sums are fused and ordered as NumPy's are on an x86 CPU, so that the matrices have
// the bits of nuscenes-devkit's, on whatever CPU they are computed.

#include "lib/codecs/cloud/sweep.hpp"

namespace tensorprep {

struct Pose {
  std::array<double, 4> rotation{};  ///< A quaternion: w, x, y, z. It need not have the length 1.
  std::array<double, 3> translation{};
};

/// From the posed frame into its parent's. A quaternion of zeros gives NaN.
Transform transform_of(const Pose& pose);

/// `rigid` only turns and shifts.
Transform inverse_of(const Transform& rigid);

Transform product_of(const Transform& left, const Transform& right);

/// What mmdet3d does from its release 1.1 on, where it means to apply `rigid`. It stores the inverse in f32
/// as lidar2sensor, and subtracts that matrix's translation after turning. So it adds R'·t in place of t.
Transform through_lidar2sensor(const Transform& rigid);

}  // namespace tensorprep
