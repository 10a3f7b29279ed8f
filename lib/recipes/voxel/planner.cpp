#include "lib/recipes/voxel/planner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/voxel/cell.hpp"
#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

/// Sets the grid's cell counts, which are whole numbers or NaN.
VoxelGrid with_cells(VoxelGrid grid, const std::array<float, 3>& cells) {
  double total = 1;
  for (int axis = 0; axis < 3; ++axis) {
    require(cells[axis] >= 1 && cells[axis] <= kMaxCellsPerAxis,
            "the range and voxel size give {} cells along {}; an axis has 1 to {}", cells[axis], "xyz"[axis],
            kMaxCellsPerAxis);
    grid.cells[axis] = static_cast<std::int32_t>(cells[axis]);
    total *= cells[axis];
  }
  require(total < std::ldexp(1, kCellKeyBits),
          "the range and voxel size give {:.3g} cells; the limit is 2^{}", total, kCellKeyBits);
  return grid;
}

struct CloudBounds {
  std::array<float, 3> min{};
  std::array<float, 3> max{};
};

/// Of the finite points. It is all zeros if there are none.
CloudBounds bounds_of(std::span<const float> values, int point_values) {
  CloudBounds bounds;
  bool any = false;
  for (std::size_t at = 0; at < values.size(); at += point_values) {
    const float* point = &values[at];
    if (!has_finite_position(point)) continue;
    for (int axis = 0; axis < 3; ++axis) {
      bounds.min[axis] = any ? std::min(bounds.min[axis], point[axis]) : point[axis];
      bounds.max[axis] = any ? std::max(bounds.max[axis], point[axis]) : point[axis];
    }
    any = true;
  }
  return bounds;
}

}  // namespace

VoxelPlan plan_voxels(const VoxelSettings& settings) {
  for (const float size : settings.voxel_size)
    require<SettingError>(size > 0 && std::isfinite(size), "voxel-size must be positive");
  require<SettingError>(settings.point_values >= 3 && settings.point_values <= kMaxPointValues,
                        "a point has 3 to {} values, beginning with x, y, z", kMaxPointValues);
  require<SettingError>(
      settings.max_points_per_voxel > 0 &&
          (settings.max_points_per_voxel <= kMaxPointsPerVoxel || settings.max_points_per_voxel == kNoCap),
      "max-points-per-voxel must be from 1 to {}", kMaxPointsPerVoxel);
  require<SettingError>(settings.max_voxels > 0, "max-voxels must be at least 1");
  require<SettingError>(settings.dtype == DType::f32 || settings.dtype == DType::f16,
                        "voxels are f32 or f16");
  VoxelPlan plan{settings.point_values, settings.max_points_per_voxel,
                 settings.max_voxels,   settings.features,
                 settings.dtype,        settings.rows};
  if (settings.features == VoxelFeatures::dynamic) {
    require<SettingError>(settings.rows != VoxelRows::padded, "dynamic features have no voxels to pad");
    plan.max_points = plan.max_voxels = kNoCap;
  }
  require<SettingError>(
      plan.slots() != kNoCap,
      "these features have a slot for each point of a voxel, so `max-points-per-voxel` needs a "
      "number; mean and first do without");
  return plan;
}

VoxelGrid grid_of(const VoxelSettings& settings) {
  const auto& range = settings.range;
  std::array<float, 3> cells{};
  for (int axis = 0; axis < 3; ++axis)
    cells[axis] = std::round((range[3 + axis] - range[axis]) / settings.voxel_size[axis]);
  return blamed_as<SettingError>([&] {
    return with_cells({{range[0], range[1], range[2]}, settings.voxel_size}, cells);
  });
}

VoxelGrid grid_around(std::span<const float> values, const VoxelSettings& settings) {
  const CloudBounds bounds = bounds_of(values, settings.point_values);
  const VoxelGrid grid{bounds.min, settings.voxel_size};
  const auto cells = [&](int axis) { return cell_along(grid, bounds.max.data(), axis) + 1; };
  return with_cells(grid, {cells(0), cells(1), cells(2)});
}

VoxelGrid torchsparse_grid_around(std::span<const float> values, const VoxelPlan& plan) {
  const CloudBounds bounds = bounds_of(values, plan.point_values);
  VoxelGrid grid{bounds.min};
  std::array<float, 3> cells{};
  for (int axis = 0; axis < 3; ++axis) {
    const double first = torchsparse_cell_along(plan, bounds.min[axis], axis);
    const double last = torchsparse_cell_along(plan, bounds.max[axis], axis);
    require(first >= INT32_MIN && last <= INT32_MAX,
            "its cells along {} go from {} to {}, which does not fit i32; `origin` shifts points",
            "xyz"[axis], first, last);
    grid.size[axis] = static_cast<float>(plan.exact_size[axis]);
    grid.first_cell[2 - axis] = static_cast<std::int32_t>(first);
    // f32 could round a count just past the limit down to it.
    cells[axis] = static_cast<float>(last - first + (last - first < kMaxCellsPerAxis ? 1 : 2));
  }
  grid = with_cells(grid, cells);
  std::ranges::reverse(grid.cells);
  return grid;
}

VoxelCapacity capacity_of(const VoxelPlan& plan, std::size_t rows, std::size_t clouds) {
  require(rows <= std::numeric_limits<std::int32_t>::max() &&
              rows <= std::numeric_limits<std::int64_t>::max() / plan.row_bytes(),
          "{} voxels of {} bytes are too many for one call", rows, plan.row_bytes());
  return {rows * plan.row_bytes(), rows * plan.coord_columns(),
          plan.features == VoxelFeatures::dynamic ? 0 : rows, clouds};
}

}  // namespace tensorprep
