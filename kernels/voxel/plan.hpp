#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "kernels/common/host_device.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

constexpr std::int32_t kMaxCellsPerAxis = 1 << 24;  // Past this, f32 cannot tell cells apart.
constexpr int kCellKeyBits = 48;                    // The rest of a sort key names the cloud.
constexpr std::size_t kMaxCloudsPerCall = 65535;

/// The GPU hashes a lone cloud of up to 2^kHashedPointBits points, and sorts all others.
constexpr int kHashedPointBits = 19;

constexpr std::int32_t kNoCap = std::numeric_limits<std::int32_t>::max();

enum class CellRule {
  spconv,       ///< floor((p - min) / size) in f32. Voxels are numbered by first appearance.
  torchsparse,  ///< floor(p / size) in f64, with no range. Voxels are sorted by x, then y, then z.
};

/// Per axis, in the order x, y, z. Under torchsparse's rule only `cells` and `first_cell` count, and their
/// order is z, y, x. That makes keys rise in torchsparse's order, and `coords` come out as x, y, z.
struct VoxelGrid {
  std::array<float, 3> min{};
  std::array<float, 3> size{};
  std::array<std::int32_t, 3> cells{};
  std::array<std::int32_t, 3> first_cell{};  ///< Is added to a cell to give its `coords`.

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint64_t cell_count() const {
    return static_cast<std::uint64_t>(cells[0]) * cells[1] * cells[2];
  }
};

/// What a batch of clouds has in common. Under `dynamic`, both caps are `kNoCap`.
struct VoxelPlan {
  int point_values = 4;
  std::int32_t max_points = 1;
  std::int32_t max_voxels = 1;
  VoxelFeatures features = VoxelFeatures::raw;
  DType dtype = DType::f32;
  VoxelRows rows = VoxelRows::packed;
  CellRule cell_rule = CellRule::spconv;
  std::array<double, 3> exact_size{};  ///< Of a cell along x, y and z, under torchsparse's rule.

  [[nodiscard]] TENSORPREP_HOST_DEVICE bool is_pillar() const {
    return features == VoxelFeatures::pillar || features == VoxelFeatures::pillar_legacy ||
           features == VoxelFeatures::pillar_xy;
  }
  /// Rows of `columns()` values that each voxel, or each point under `dynamic`, takes.
  [[nodiscard]] TENSORPREP_HOST_DEVICE int slots() const {
    return features == VoxelFeatures::raw || is_pillar() ? max_points : 1;
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int columns() const {
    if (!is_pillar()) return point_values;
    return point_values + (features == VoxelFeatures::pillar_xy ? 5 : 6);
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int coord_columns() const { return rows == VoxelRows::packed ? 3 : 4; }
  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(slots()) * columns() * size_of(dtype);
  }
  /// The rows that a cloud took.
  [[nodiscard]] std::size_t rows_of(const VoxelCounts& counts) const {
    if (rows == VoxelRows::padded) return max_voxels;
    return features == VoxelFeatures::dynamic ? counts.points : counts.voxels;
  }
  /// The most rows that a cloud of `points` points can take.
  [[nodiscard]] std::size_t max_rows(std::size_t points) const {
    const auto cap = static_cast<std::size_t>(max_voxels);
    return rows == VoxelRows::padded || points > cap ? cap : points;
  }
};

struct CloudWork {
  const float* points = nullptr;
  std::uint32_t capacity = 0;
  const std::int32_t* device_count = nullptr;  ///< Points in use, if only the GPU knows; else all.
  VoxelGrid grid;
  /// On the GPU, indexed `coords` number a cloud by its place in the launch plus this.
  std::int32_t number_offset = 0;
};

}  // namespace tensorprep
