#include "lib/recipes/voxel/merging.hpp"

#include <algorithm>

namespace tensorprep {
namespace {

/// The product of three rows and a matrix of three rows, summed as NumPy does. If `left` has a fourth column,
/// `right` is taken to end with the row 0, 0, 0, 1.
template <class Real, std::size_t kLeftValues>
Affine<Real> product(const std::array<double, kLeftValues>& left, const Affine<double>& right) {
  constexpr std::size_t kColumns = kLeftValues / 3;
  Affine<Real> result{};
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t column = 0; column < 4; ++column) {
      Real& sum = result[4 * row + column];
      for (std::size_t term = 0; term < 3; ++term)
        sum = std::fma(static_cast<Real>(left[kColumns * row + term]),
                       static_cast<Real>(right[4 * term + column]), sum);
    }
    if constexpr (kColumns == 4) result[4 * row + 3] += static_cast<Real>(left[4 * row + 3]);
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
  Camera camera{
      .lidar_to_rectified = product<float>(rectification, lidar_to_camera),
      .lidar_to_picture = product<double>(projection, product<double>(rectification, lidar_to_camera)),
      .picture = picture};
  std::ranges::transform(projection, camera.rectified_to_picture.begin(),
                         [](double value) { return static_cast<float>(value); });
  return camera;
}

}  // namespace tensorprep
