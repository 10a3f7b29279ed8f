#pragma once

// Each filter's delicate floating point, run once on the host and handed on as a table.

#include "kernels/image/plan.hpp"

namespace tensorprep {

/// `source` pixels resized to `resized`, of which `count` from `first` on are visible.
struct Axis {
  int source;
  int resized;
  int first;
  int count;
  bool vertical;
  float warp_scale = 1;  ///< Output pixels for each source pixel. Only a warp reads it.

  /// As OpenCV has it: the reciprocal of the ratio, which is not always source / resized.
  [[nodiscard]] double opencv_step() const { return 1 / (static_cast<double>(resized) / source); }
};

AxisTable linear_table(const Axis& axis);
AxisTable nearest_table(const Axis& axis);
AxisTable enlarging_area_table(const Axis& axis);
AxisTable area_table(const Axis& axis);
AxisTable box_table(const Axis& axis);
AxisTable triangle_table(const Axis& axis);
AxisTable cubic_table(const Axis& axis);
AxisTable affine_table(const Axis& axis);

}  // namespace tensorprep
