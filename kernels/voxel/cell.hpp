#pragma once

// Which cell a point is in, and what is stored for it.

#include <cmath>

#include "kernels/common/float_bits.hpp"
#include "kernels/voxel/plan.hpp"

namespace tensorprep {

using Cell = std::array<std::int32_t, 3>;  // x, y, z

/// Stand in `Cell[0]` for a point that has no cell.
constexpr std::int32_t kOutside = -1;
constexpr std::int32_t kNonFinite = -2;

TENSORPREP_HOST_DEVICE inline bool has_finite_position(const float* point) {
  return is_finite(point[0]) && is_finite(point[1]) && is_finite(point[2]);
}

/// A true division, as spconv does: a reciprocal moves points that lie on a border.
TENSORPREP_HOST_DEVICE inline float cell_along(const VoxelGrid& grid, const float* point, int axis) {
  return floorf((point[axis] - grid.min[axis]) / grid.size[axis]);
}

TENSORPREP_HOST_DEVICE inline Cell cell_of(const VoxelGrid& grid, const float* point) {
  if (!has_finite_position(point)) return {kNonFinite, 0, 0};
  Cell cell{};
  for (int axis = 0; axis < 3; ++axis) {
    const float index = cell_along(grid, point, axis);
    if (index < 0 || index >= static_cast<float>(grid.cells[axis])) return {kOutside, 0, 0};
    cell[axis] = static_cast<std::int32_t>(index);
  }
  return cell;
}

TENSORPREP_HOST_DEVICE inline double torchsparse_cell_along(const VoxelPlan& plan, float value, int axis) {
  return floor(static_cast<double>(value) / plan.exact_size[axis]);
}

/// The grid was fitted to the cloud, so no point lies outside it.
TENSORPREP_HOST_DEVICE inline Cell torchsparse_cell_of(const VoxelPlan& plan, const VoxelGrid& grid,
                                                       const float* point) {
  if (!has_finite_position(point)) return {kNonFinite, 0, 0};
  Cell cell{};
  for (int axis = 0; axis < 3; ++axis)
    cell[2 - axis] = static_cast<std::int32_t>(torchsparse_cell_along(plan, point[axis], axis)) -
                     grid.first_cell[2 - axis];
  return cell;
}

TENSORPREP_HOST_DEVICE inline Cell cell_by_rule(const VoxelPlan& plan, const VoxelGrid& grid,
                                                const float* point) {
  return plan.cell_rule == CellRule::spconv ? cell_of(grid, point) : torchsparse_cell_of(plan, grid, point);
}

TENSORPREP_HOST_DEVICE inline std::uint64_t cell_key(const VoxelGrid& grid, const Cell& cell) {
  return (static_cast<std::uint64_t>(cell[2]) * grid.cells[1] + cell[1]) * grid.cells[0] + cell[0];
}

/// Undoes `cell_key`, dividing in the key's own width.
template <class Key>
TENSORPREP_HOST_DEVICE Cell cell_of_key(const VoxelGrid& grid, Key key) {
  const Key columns = grid.cells[0];
  const Key rows = grid.cells[1];
  return {static_cast<int>(key % columns), static_cast<int>(key / columns % rows),
          static_cast<int>(key / columns / rows)};
}

TENSORPREP_HOST_DEVICE inline float cell_centre(const VoxelGrid& grid, std::int32_t index, int axis) {
  return grid.size[axis] / 2 + static_cast<float>(index) * grid.size[axis] + grid.min[axis];
}

TENSORPREP_HOST_DEVICE inline void write_coords(const VoxelPlan& plan, int cloud, const VoxelGrid& grid,
                                                const Cell& cell, std::int32_t* coords) {
  if (plan.rows != VoxelRows::packed) *coords++ = plan.rows == VoxelRows::indexed ? cloud : 0;
  for (int axis = 0; axis < 3; ++axis)
    coords[axis] = cell[0] < 0 ? -1 : cell[2 - axis] + grid.first_cell[2 - axis];
}

/// `sum` adds up a voxel's points in file order, starting from 0.
TENSORPREP_HOST_DEVICE inline float mean_of(float sum, int count) {
  return with_quiet_nan(sum / static_cast<float>(count));
}

constexpr int kAnchors = 6;

/// A column of a pillar row. `anchors` holds the voxel's mean x, y, z and then its centre.
TENSORPREP_HOST_DEVICE inline float pillar_value(const VoxelPlan& plan, const float* point,
                                                 const float* anchors, int column) {
  const bool replaced = plan.features == VoxelFeatures::pillar_legacy && column < 3;
  const int anchor = replaced ? column + 3 : column - plan.point_values;
  if (anchor < 0) return point[column];
  return with_quiet_nan(point[anchor < 3 ? anchor : anchor - 3] - anchors[anchor]);
}

/// f32 keeps a point's own bits, even those of a NaN.
template <class Element>
TENSORPREP_HOST_DEVICE Element stored_value(float value) {
  if constexpr (sizeof(Element) == 4) {
    return bits_of(value);
  } else {
    return to_f16(value);
  }
}

}  // namespace tensorprep
