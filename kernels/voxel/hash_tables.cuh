#pragma once

// What the kernels that hash a cloud leave for each other.
//
// The unit of work is the run: those of a warp's 32 consecutive points that share a cell. A scanner's
// neighbouring points often do, so there are fewer runs than points, and a crowded cell takes few atomics.

#include "kernels/voxel/device_batch.cuh"

namespace tensorprep {

constexpr int kWarpSize = 32;

/// A block takes one tile of the cloud, with a thread for each point.
constexpr std::uint32_t kTilePoints = 512;

/// Two counts that one addition or one atomic advances together. Neither reaches 2^31.
using CountPair = unsigned long long;

__device__ inline CountPair count_pair(std::uint32_t items, std::uint32_t points) {
  return CountPair{items} << 32 | points;
}
__device__ inline std::uint32_t items_of(CountPair pair) { return pair >> 32; }
__device__ inline std::uint32_t points_of(CountPair pair) { return static_cast<std::uint32_t>(pair); }

struct alignas(16) PointRun {
  std::uint32_t cell;     ///< In `HashTables::cells`.
  std::uint32_t lanes;    ///< A bit for each of its points.
  std::uint32_t arrival;  ///< How many runs reached the cell before it, which depends on timing.
  std::uint32_t voxel;    ///< If it opens a voxel, how many the tile has opened before.
};

/// A run in its cell's list.
struct alignas(8) ListedRun {
  std::uint32_t warp;  ///< Its points are 32 times this, plus their lanes.
  std::uint32_t lanes;
};

struct alignas(16) OccupiedCell {
  CountPair runs_and_points;
  std::uint32_t inverted_first;  ///< Its first point with all bits flipped, so that zero stands for none.
  std::uint32_t start;           ///< Of its room in `HashTables::lists` and `HashTables::order`.
};

struct CloudTotals {
  CountPair voxels_and_points;  ///< Before any cap.
  std::uint32_t non_finite;
  std::uint32_t gaps;  ///< Points that the merging of sweeps has dropped.
  std::uint32_t crowded_cells;
  std::uint32_t rows;
};

/// The tables up to `cells` begin as zeros.
struct HashTables {
  int bucket_bits;
  CloudTotals* totals;
  unsigned long long* buckets;  ///< One more than a cell's key, above the point that claimed the bucket.
  OccupiedCell* cells;          ///< Each lies at the point that claimed its bucket.
  PointRun* runs;               ///< Each lies at its first point. The other entries have no lanes.
  ListedRun* lists;
  std::uint32_t* order;
  std::uint32_t* crowded_cells;
  std::uint32_t* tile_voxels;  ///< How many open in each tile, and after `list_runs`, before it.
  DeviceCloud* cloud;          ///< For the kernels that write voxels.
  RowSource* sources;
  float* merged;  ///< The cloud's points, if they come from sweeps.
};

}  // namespace tensorprep
