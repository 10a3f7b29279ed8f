#include "lib/recipes/voxel/merging.hpp"

#include <algorithm>
#include <cmath>

#include "lib/codecs/cloud/transforms.hpp"

namespace tensorprep {
namespace {

/// The product of a 3x3 matrix and one of three rows, summed as NumPy does.
template <class Real>
Affine<Real> turned(const std::array<double, 9>& rotation, const Affine<double>& matrix) {
  Affine<Real> result{};
  for (std::size_t at = 0; at < result.size(); ++at) {
    for (std::size_t term = 0; term < 3; ++term)
      result[at] = std::fma(static_cast<Real>(rotation[at / 4 * 3 + term]),
                            static_cast<Real>(matrix[4 * term + at % 4]), result[at]);
  }
  return result;
}

}  // namespace

SweepWork as_older_sweep(SweepWork sweep, const std::optional<Affine<double>>& transform, SweepRule rule) {
  if (rule != SweepRule::mmdet3d_plain) sweep.filter = PointFilter::own_vehicle;
  if (!transform) return sweep;
  sweep.motion = rule == SweepRule::openpcdet ? Motion::rounded_once : Motion::rounded_twice;
  sweep.transform = *transform;
  return sweep;
}

Camera camera_of(const KittiCalibration& calibration, Size picture) {
  const auto& [lidar_to_camera, rectification, projection] = calibration;
  Camera camera{.lidar_to_rectified = turned<float>(rectification, lidar_to_camera),
                .lidar_to_picture = product_of(projection, turned<double>(rectification, lidar_to_camera)),
                .picture = picture};
  std::ranges::transform(projection, camera.rectified_to_picture.begin(),
                         [](double value) { return static_cast<float>(value); });
  return camera;
}

}  // namespace tensorprep
