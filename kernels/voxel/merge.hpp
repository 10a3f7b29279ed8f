#pragma once

// What comes before voxels: sweeps are filtered, moved into the key frame and joined, in their order. A scan
// that is cropped to a camera's view is a single sweep.

#include <cmath>
#include <span>

#include "kernels/common/float_bits.hpp"
#include "kernels/runtime/workspace.hpp"
#include "kernels/voxel/plan.hpp"

namespace tensorprep {

using Position = std::array<float, 3>;

/// Three rows of four values.
template <class Real>
using Affine = std::array<Real, 12>;

enum class PointFilter : std::uint8_t {
  none,
  own_vehicle,       ///< Drops the points on the vehicle that carries the sensor.
  openpcdet_camera,  ///< These two keep the points that the camera sees.
  mmdet3d_camera,
};

enum class Motion : std::uint8_t {
  none,
  rounded_once,
  rounded_twice,  ///< After the rotation, and again after the translation.
};

struct SweepWork {
  const float* points = nullptr;
  std::uint32_t count = 0;
  float time_lag = 0;
  PointFilter filter = PointFilter::none;  ///< It looks at a point before that is moved.
  Motion motion = Motion::none;
  Affine<double> transform{};
};

struct Camera {
  Affine<float> lidar_to_rectified{};  ///< OpenPCDet takes two steps in f32.
  Affine<float> rectified_to_picture{};
  Affine<double> lidar_to_picture{};  ///< mmdet3d takes one in f64.
  Size picture;
};

/// A merged point has a sweep's own columns, but for the one that takes the time lag.
struct MergePlan {
  int sweep_values = 4;
  int point_values = 4;
  int lag_column = -1;  ///< -1 if there is none.
  Camera camera;
};

/// NumPy's matrix products add each term with a fused multiply-add, from left to right.
template <class Real>
TENSORPREP_HOST_DEVICE Real rotated(const Affine<Real>& matrix, int row, const Position& point) {
  Real sum = 0;
  for (int axis = 0; axis < 3; ++axis)
    sum = std::fma(static_cast<Real>(point[axis]), matrix[4 * row + axis], sum);
  return sum;
}

template <class Real>
TENSORPREP_HOST_DEVICE std::array<Real, 3> transformed(const Affine<Real>& matrix, const Position& point) {
  return {rotated(matrix, 0, point) + matrix[3], rotated(matrix, 1, point) + matrix[7],
          rotated(matrix, 2, point) + matrix[11]};
}

/// The tests are joined without branches, so that the CPU's loops are vectorised.
template <class... Tests>
TENSORPREP_HOST_DEVICE bool all_hold(Tests... tests) {
  return (static_cast<int>(tests) & ...) != 0;
}

TENSORPREP_HOST_DEVICE inline bool is_on_own_vehicle(const Position& point) {
  return all_hold(fabsf(point[0]) < 1, fabsf(point[1]) < 1);
}

TENSORPREP_HOST_DEVICE inline bool passes(PointFilter filter, const Camera& camera, const Position& point) {
  if (filter == PointFilter::openpcdet_camera) {
    const Position rectified = transformed(camera.lidar_to_rectified, point);
    const Position projected = transformed(camera.rectified_to_picture, rectified);
    // OpenPCDet divides by the rectified depth, and not by the projected one.
    const double u = projected[0] / rectified[2];
    const double v = projected[1] / rectified[2];
    return all_hold(u >= 0, u < camera.picture.width, v >= 0, v < camera.picture.height,
                    projected[2] - camera.rectified_to_picture[11] >= 0);
  }
  if (filter == PointFilter::mmdet3d_camera) {
    constexpr double kNear = 0.001;
    constexpr double kFar = 100;
    const std::array<double, 3> projected = transformed(camera.lidar_to_picture, point);
    const double u = projected[0] / projected[2];
    const double v = projected[1] / projected[2];
    return all_hold(0 < u, u < camera.picture.width, 0 < v, v < camera.picture.height, kNear < projected[2],
                    projected[2] < kFar);
  }
  return filter == PointFilter::none || !is_on_own_vehicle(point);
}

TENSORPREP_HOST_DEVICE inline float moved(Motion motion, const Affine<double>& transform,
                                          const Position& point, int axis) {
  if (motion == Motion::none) return point[axis];
  const double turned = rotated(transform, axis, point);
  const double kept = motion == Motion::rounded_twice ? static_cast<float>(turned) : turned;
  return with_quiet_nan(static_cast<float>(kept + transform[4 * axis + 3]));
}

inline std::size_t points_of(std::span<const SweepWork> sweeps) {
  std::size_t points = 0;
  for (const SweepWork& sweep : sweeps) points += sweep.count;
  return points;
}

/// `points` needs room for all points of all sweeps. So does `read_numbers` unless it is null, and it then
/// gets each merged point's place among them. Returns how many are kept.
std::uint32_t merge_sweeps_cpu(std::span<const SweepWork> sweeps, const MergePlan& plan, float* points,
                               std::uint32_t* read_numbers);

/// The same in device memory. The merged cloud lies in the workspace, and has no grid yet. Only the GPU knows
/// how many points it has, since this returns without waiting.
CloudWork merge_sweeps_cuda(std::span<const SweepWork> sweeps, const MergePlan& plan,
                            std::uint32_t* read_numbers, Workspace& workspace);

/// Gives the result of that and `voxelize_cuda`, in fewer launches where it can. No sweep has a camera's
/// filter.
void voxelize_sweeps_cuda(std::span<const SweepWork> sweeps, const MergePlan& merge_plan,
                          const VoxelGrid& grid, const VoxelPlan& plan, const VoxelBuffers& out,
                          Workspace& workspace);

}  // namespace tensorprep
