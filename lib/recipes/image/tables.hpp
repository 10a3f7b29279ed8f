#pragma once

// Each filter's delicate floating point, run once on the host and handed on as a table.

#include <utility>

#include "kernels/image/plan.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// `source` pixels resized to `resized`, of which `count` from `first` on are visible.
struct Axis {
  int source;
  int resized;
  int first;
  int count;
  bool vertical;
  float warp_scale = 1;    ///< Output pixels for each source pixel. Only a warp reads it.
  bool antialias = false;  ///< Only the float filters read it.

  /// As OpenCV has it: the reciprocal of the ratio, which is not always source / resized.
  [[nodiscard]] double opencv_step() const { return 1 / (static_cast<double>(resized) / source); }
};

/// The parts of a resized picture's horizontal and vertical sides that its canvas shows.
std::pair<Axis, Axis> visible_axes(const Placement& place);

AxisTable linear_table(const Axis& axis);
AxisTable nearest_table(const Axis& axis);
AxisTable enlarging_area_table(const Axis& axis);
AxisTable area_table(const Axis& axis);
AxisTable box_table(const Axis& axis);
AxisTable opencv_cubic_table(const Axis& axis);
AxisTable pillow_bilinear_table(const Axis& axis);
AxisTable pillow_bicubic_table(const Axis& axis);
AxisTable pillow_lanczos_table(const Axis& axis);
AxisTable pillow_nearest_table(const Axis& axis);
AxisTable torch_bilinear_table(const Axis& axis);
AxisTable torch_bicubic_table(const Axis& axis);
AxisTable torch_nearest_table(const Axis& axis);
AxisTable real_bilinear_table(const Axis& axis);
AxisTable real_bicubic_table(const Axis& axis);
AxisTable affine_table(const Axis& axis);

}  // namespace tensorprep
