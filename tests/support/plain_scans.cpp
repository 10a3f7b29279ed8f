#include "tests/support/plain_scans.hpp"

#include <cmath>

namespace tensorprep::test {
namespace {

/// A row of a matrix times x, y, z and `w`, as BLAS sums it.
template <class Real>
Real dot(const std::array<Real, 12>& matrix, int row, const float* point, Real w) {
  const Real* const terms = &matrix[std::size_t{4} * row];
  Real sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum = std::fma(terms[axis], Real{point[axis]}, sum);
  return w == 0 ? sum : sum + terms[3];
}

}  // namespace

std::array<double, 12> random_pose(Random& random) {
  const double turn = random.real(-0.3, 0.3);
  std::array pose{std::cos(turn),
                  -std::sin(turn),
                  0.0,
                  0.0,
                  std::sin(turn),
                  std::cos(turn),
                  0.0,
                  0.0,
                  0.0,
                  0.0,
                  1.0,
                  0.0};
  for (std::size_t at = 0; at < pose.size(); ++at) pose[at] += random.real(-1, 1) * (at % 4 == 3 ? 3 : 0.01);
  return pose;
}

std::vector<float> plain_merge(std::span<const Sweep> sweeps, const SweepSettings& merging,
                               int point_values) {
  std::vector<float> merged;
  for (const Sweep& sweep : sweeps) {
    const bool is_key_frame = &sweep == sweeps.data();
    for (std::size_t at = 0; at < sweep.points.values.size(); at += merging.sweep_values) {
      const float* const point = &sweep.points.values[at];
      const bool is_close = std::abs(point[0]) < 1 && std::abs(point[1]) < 1;
      if (is_close && !is_key_frame && merging.rule != SweepRule::mmdet3d_plain) continue;
      for (int column = 0; column < point_values; ++column) {
        if (column == merging.lag_column) {
          merged.push_back(static_cast<float>(sweep.time_lag));
        } else if (column >= 3 || is_key_frame) {
          merged.push_back(point[column]);
        } else if (merging.rule == SweepRule::openpcdet) {
          merged.push_back(with_quiet_nan(static_cast<float>(dot(sweep.transform, column, point, 1.0))));
        } else {
          const auto turned = static_cast<float>(dot(sweep.transform, column, point, 0.0));
          merged.push_back(with_quiet_nan(static_cast<float>(turned + sweep.transform[4 * column + 3])));
        }
      }
    }
  }
  return merged;
}

bool plain_camera_sees(const Camera& camera, PointFilter rule, const float* point) {
  if (rule == PointFilter::mmdet3d_camera) {
    const double depth = dot(camera.lidar_to_picture, 2, point, 1.0);
    const double u = dot(camera.lidar_to_picture, 0, point, 1.0) / depth;
    const double v = dot(camera.lidar_to_picture, 1, point, 1.0) / depth;
    return u > 0 && u < camera.picture.width && v > 0 && v < camera.picture.height && depth > 0.001 &&
           depth < 100;
  }
  std::array<float, 3> rectified{};
  for (int axis = 0; axis < 3; ++axis) rectified[axis] = dot(camera.lidar_to_rectified, axis, point, 1.0F);
  const auto projected = [&](int row) {
    return dot(camera.rectified_to_picture, row, rectified.data(), 1.0F);
  };
  const float u = projected(0) / rectified[2];
  const float v = projected(1) / rectified[2];
  return u >= 0 && u < static_cast<float>(camera.picture.width) && v >= 0 &&
         v < static_cast<float>(camera.picture.height) && projected(2) - camera.rectified_to_picture[11] >= 0;
}

}  // namespace tensorprep::test
