#pragma once

// From image coordinates to those of a target, which fills a box.

#include <array>

#include "kernels/mask/edge.hpp"

namespace tensorprep {

/// The number of toggles at or before column-major `pixel`; odd if it is in a run.
TENSORPREP_HOST_DEVICE inline std::uint32_t toggles_through(std::span<const std::uint32_t> toggles,
                                                            std::uint32_t pixel) {
  std::uint32_t low = 0;
  auto high = static_cast<std::uint32_t>(toggles.size());
  while (low < high) {
    const std::uint32_t middle = low + (high - low) / 2;
    if (toggles[middle] <= pixel) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

class BoxFrame {
 public:
  TENSORPREP_HOST_DEVICE BoxFrame(const float* corners, const TargetPlan& plan)
      : single_precision_(plan.rule == TargetRule::maskrcnn), size_(plan.size) {
    for (int axis = 0; axis < 2; ++axis) {
      const double side = corners[2 + axis] - corners[axis];  // An f32 difference under both rules.
      const double least = single_precision_ ? 1 : 0.1;
      origin_[axis] = corners[axis];
      side_[axis] = side > least ? side : least;
      scale_[axis] = single_precision_ ? static_cast<float>(size_) / static_cast<float>(side_[axis])
                                       : size_ / side_[axis];
    }
  }

  TENSORPREP_HOST_DEVICE FinePoint operator()(const double* vertex) const {
    return {to_fine(scaled(vertex[0], 0)), to_fine(scaled(vertex[1], 1))};
  }

  /// Whether runs cover the pixel under the centre of a target's cell.
  [[nodiscard]] TENSORPREP_HOST_DEVICE bool covers(std::span<const std::uint32_t> toggles, Size image,
                                                   int column, int row) const {
    const double x = origin_[0] + (column + 0.5) * side_[0] / size_;
    const double y = origin_[1] + (row + 0.5) * side_[1] / size_;
    const bool in_image = x >= 0 && x < image.width && y >= 0 && y < image.height;
    return in_image && toggles_through(toggles, static_cast<std::uint32_t>(x) * image.height +
                                                    static_cast<std::uint32_t>(y)) %
                               2 ==
                           1;
  }

 private:
  [[nodiscard]] TENSORPREP_HOST_DEVICE double scaled(double coordinate, int axis) const {
    if (!single_precision_) return (coordinate - origin_[axis]) * scale_[axis];
    return static_cast<float>(scale_[axis]) * (static_cast<float>(coordinate) - origin_[axis]);
  }

  bool single_precision_;
  int size_;
  std::array<float, 2> origin_{};
  std::array<double, 2> side_{};
  std::array<double, 2> scale_{};
};

}  // namespace tensorprep
