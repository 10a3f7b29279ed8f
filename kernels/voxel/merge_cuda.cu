// One launch counts the points that each tile of each sweep keeps, and a second writes them behind those of
// the tiles before. The sweeps travel as the launches' arguments, so nothing is uploaded.

#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "kernels/runtime/cuda_check.hpp"
#include "kernels/voxel/merge.hpp"

namespace tensorprep {
namespace {

constexpr std::uint32_t kThreads = 512;

/// Each block adds up the counts of all earlier tiles, so a large cloud gets longer tiles and not more.
constexpr std::size_t kMaxTiles = 2048;

/// A launch's arguments may take 4 KiB.
constexpr std::size_t kSweepsPerLaunch = 12;

struct TiledSweep {
  SweepWork work;
  std::uint32_t first_tile;
  std::uint32_t first_number;  ///< Of its first point, among those of all sweeps.
};

/// A block takes tile `blockIdx.x` of sweep `blockIdx.y`, if the sweep has so many.
struct MergeLaunch {
  MergePlan plan;
  std::uint32_t tile_points;
  std::uint32_t tiles;  ///< Of all launches.
  std::uint32_t* tile_counts;
  TiledSweep sweeps[kSweepsPerLaunch];

  __device__ std::uint32_t tile_start() const { return blockIdx.x * tile_points; }
  __device__ std::uint32_t tile_end() const {
    return min(tile_start() + tile_points, sweeps[blockIdx.y].work.count);
  }
};

/// Whether the point lies within the block's tile and passes its filter.
__device__ bool load_kept_point(const MergeLaunch& launch, std::uint32_t index, Position& position) {
  const SweepWork& sweep = launch.sweeps[blockIdx.y].work;
  if (index >= launch.tile_end()) return false;
  const float* const point = sweep.points + std::size_t{index} * launch.plan.sweep_values;
  position = {__ldg(point), __ldg(point + 1), __ldg(point + 2)};
  return passes(sweep.filter, launch.plan.camera, position);
}

__global__ void count_kept(const __grid_constant__ MergeLaunch launch) {
  if (launch.tile_start() >= launch.tile_end()) return;
  std::uint32_t kept = 0;
  Position position;
  for (std::uint32_t first = launch.tile_start(); first < launch.tile_end(); first += kThreads)
    kept += __syncthreads_count(load_kept_point(launch, first + threadIdx.x, position));
  if (threadIdx.x == 0) launch.tile_counts[launch.sweeps[blockIdx.y].first_tile + blockIdx.x] = kept;
}

/// A point's row among those that its block keeps, and the same sum of the tiles before, in one scan.
struct RowSums {
  std::uint32_t own;
  std::uint32_t earlier;

  __device__ RowSums operator+(const RowSums& other) const {
    return {own + other.own, earlier + other.earlier};
  }
};

__global__ void write_kept(const __grid_constant__ MergeLaunch launch, float* __restrict__ out,
                           std::uint32_t* __restrict__ read_numbers, std::int32_t* __restrict__ total) {
  using Scan = cub::BlockScan<RowSums, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  if (launch.tile_start() >= launch.tile_end()) return;
  const MergePlan& plan = launch.plan;
  const TiledSweep& sweep = launch.sweeps[blockIdx.y];
  const std::uint32_t tile = sweep.first_tile + blockIdx.x;
  std::uint32_t share_of_earlier = 0;
  for (std::uint32_t other = threadIdx.x; other < tile; other += kThreads)
    share_of_earlier += launch.tile_counts[other];

  std::uint32_t next_row = 0;
  for (std::uint32_t first = launch.tile_start(); first < launch.tile_end(); first += kThreads) {
    const std::uint32_t index = first + threadIdx.x;
    Position position;
    const bool is_kept = load_kept_point(launch, index, position);
    RowSums before;
    RowSums sums;
    Scan(storage).ExclusiveSum({is_kept ? 1U : 0U, share_of_earlier}, before, sums);
    const std::size_t row = next_row + sums.earlier + before.own;
    next_row += sums.earlier + sums.own;
    share_of_earlier = 0;
    if (is_kept) {
      const float* const point = sweep.work.points + std::size_t{index} * plan.sweep_values;
      float* const values = out + row * plan.point_values;
#pragma unroll
      for (int axis = 0; axis < 3; ++axis)
        values[axis] = moved(sweep.work.motion, sweep.work.transform, position, axis);
      for (int column = 3; column < plan.point_values; ++column)
        values[column] = column == plan.lag_column ? sweep.work.time_lag : __ldg(point + column);
      if (read_numbers != nullptr) read_numbers[row] = sweep.first_number + index;
    }
    __syncthreads();
  }
  if (tile + 1 == launch.tiles && threadIdx.x == 0) *total = next_row;
}

}  // namespace

CloudWork merge_sweeps_cuda(std::span<const SweepWork> sweeps, const MergePlan& plan,
                            std::uint32_t* read_numbers, Workspace& workspace) {
  const std::size_t points = points_of(sweeps);
  if (points == 0) return {};
  MergeLaunch launch{plan, static_cast<std::uint32_t>(ceil_div(points, kMaxTiles * kThreads) * kThreads)};
  std::vector<TiledSweep> tiled;
  for (std::uint32_t number = 0; const SweepWork& sweep : sweeps) {
    if (sweep.count == 0) continue;
    tiled.push_back({sweep, launch.tiles, number});
    launch.tiles += ceil_div(sweep.count, launch.tile_points);
    number += sweep.count;
  }
  const std::vector<std::byte*> memory =
      workspace.allocate_each(std::array{points * plan.point_values * sizeof(float),
                                         launch.tiles * sizeof(std::uint32_t), sizeof(std::int32_t)});
  auto* const out = reinterpret_cast<float*>(memory[0]);
  auto* const total = reinterpret_cast<std::int32_t*>(memory[2]);
  launch.tile_counts = reinterpret_cast<std::uint32_t*>(memory[1]);

  for (std::size_t first = 0; first < tiled.size(); first += kSweepsPerLaunch) {
    dim3 grid(1, std::min(kSweepsPerLaunch, tiled.size() - first));
    for (unsigned at = 0; at < grid.y; ++at) {
      launch.sweeps[at] = tiled[first + at];
      grid.x = std::max(grid.x, ceil_div(launch.sweeps[at].work.count, launch.tile_points));
    }
    count_kept<<<grid, kThreads, 0, workspace.stream()>>>(launch);
    write_kept<<<grid, kThreads, 0, workspace.stream()>>>(launch, out, read_numbers, total);
  }
  check_launch("merging sweeps");
  return {out, static_cast<std::uint32_t>(points), total};
}

}  // namespace tensorprep
