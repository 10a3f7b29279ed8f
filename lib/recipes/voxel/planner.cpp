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

}  // namespace

VoxelPlan plan_voxels(const VoxelSettings& settings) {
  for (const float size : settings.voxel_size)
    require<SettingError>(size > 0 && std::isfinite(size), "voxel-size must be positive");
  require<SettingError>(settings.point_values >= 3 && settings.point_values <= kMaxPointValues,
                        "a point has 3 to {} values, beginning with x, y, z", kMaxPointValues);
  require<SettingError>(
      settings.max_points_per_voxel > 0 && settings.max_points_per_voxel <= kMaxPointsPerVoxel,
      "max-points-per-voxel must be from 1 to {}", kMaxPointsPerVoxel);
  require<SettingError>(settings.max_voxels > 0, "max-voxels must be at least 1");
  require<SettingError>(settings.dtype == DType::f32 || settings.dtype == DType::f16,
                        "voxels are f32 or f16");
  VoxelPlan plan{settings.point_values, settings.max_points_per_voxel,
                 settings.max_voxels,   settings.features,
                 settings.dtype,        settings.rows};
  if (settings.features == VoxelFeatures::dynamic) {
    require<SettingError>(settings.rows != VoxelRows::padded, "dynamic features have no voxels to pad");
    plan.max_points = plan.max_voxels = std::numeric_limits<std::int32_t>::max();
  }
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
  VoxelGrid grid{{}, settings.voxel_size};
  std::array<float, 3> highest{};
  bool any = false;
  for (std::size_t at = 0; at < values.size(); at += settings.point_values) {
    const float* point = &values[at];
    if (!is_finite(point[0]) || !is_finite(point[1]) || !is_finite(point[2])) continue;
    for (int axis = 0; axis < 3; ++axis) {
      grid.min[axis] = any ? std::min(grid.min[axis], point[axis]) : point[axis];
      highest[axis] = any ? std::max(highest[axis], point[axis]) : point[axis];
    }
    any = true;
  }
  const auto cells = [&](int axis) { return cell_along(grid, highest.data(), axis) + 1; };
  return with_cells(grid, {cells(0), cells(1), cells(2)});
}

VoxelCapacity capacity_of(const VoxelPlan& plan, std::size_t rows, std::size_t clouds) {
  require(rows <= std::numeric_limits<std::int32_t>::max() &&
              rows <= std::numeric_limits<std::int64_t>::max() / plan.row_bytes(),
          "{} voxels of {} bytes are too many for one call", rows, plan.row_bytes());
  return {rows * plan.row_bytes(), rows * plan.coord_columns(),
          plan.features == VoxelFeatures::dynamic ? 0 : rows, clouds};
}

}  // namespace tensorprep
