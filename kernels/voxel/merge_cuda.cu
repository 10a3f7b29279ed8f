// One launch counts the points that each tile of each sweep keeps, and a second writes them behind those of
// the tiles before.

#include <algorithm>

#include "kernels/runtime/cuda_check.hpp"
#include "kernels/runtime/warp.cuh"
#include "kernels/voxel/sweep_table.cuh"

namespace tensorprep {
namespace {

constexpr std::uint32_t kThreads = 256;
constexpr std::uint32_t kWarps = kThreads / 32;

/// A block takes a step of so many points at a time. Each warp has consecutive ones, and each thread several,
/// so that a whole cloud's loads are in flight at once.
constexpr int kPointsPerThread = 4;
constexpr std::uint32_t kStepPoints = kThreads * kPointsPerThread;

/// Each block adds up the counts of all earlier tiles, so a large cloud gets longer tiles and not more.
constexpr std::size_t kMaxTiles = 1024;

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

/// A thread's points of one step.
struct OwnPoints {
  Position positions[kPointsPerThread];
  unsigned kept_lanes[kPointsPerThread];  ///< A bit for each point of the warp that passes its filter.
  std::uint32_t kept_by_warp = 0;

  __device__ static std::uint32_t place_in_step(int turn) {
    return (threadIdx.x / 32 * kPointsPerThread + turn) * 32 + threadIdx.x % 32;
  }

  __device__ OwnPoints(const MergeLaunch& launch, std::uint32_t first) {
    const SweepWork& sweep = launch.sweeps[blockIdx.y].work;
    const std::uint32_t end = launch.tile_end();
#pragma unroll
    for (int turn = 0; turn < kPointsPerThread; ++turn) {
      const std::size_t index = min(first + place_in_step(turn), end - 1);
      const float* const point = sweep.points + index * launch.plan.sweep_values;
      positions[turn] = {__ldg(point), __ldg(point + 1), __ldg(point + 2)};
    }
#pragma unroll
    for (int turn = 0; turn < kPointsPerThread; ++turn) {
      kept_lanes[turn] =
          __ballot_sync(kAllLanes, first + place_in_step(turn) < end &&
                                       passes(sweep.filter, launch.plan.camera, positions[turn]));
      kept_by_warp += __popc(kept_lanes[turn]);
    }
  }
};

struct WarpSums {
  std::uint32_t before = 0;
  std::uint32_t total = 0;
};

/// Sums a number for each warp of the block. It is also a barrier, and so is not to be called again with the
/// same `shared` before another.
__device__ WarpSums sum_over_warps(std::uint32_t of_warp, std::uint32_t (&shared)[kWarps]) {
  if (threadIdx.x % 32 == 0) shared[threadIdx.x / 32] = of_warp;
  __syncthreads();
  WarpSums sums;
  for (std::uint32_t warp = 0; warp < kWarps; ++warp) {
    sums.before += warp < threadIdx.x / 32 ? shared[warp] : 0;
    sums.total += shared[warp];
  }
  return sums;
}

__global__ __launch_bounds__(kThreads) void count_kept(const __grid_constant__ MergeLaunch launch) {
  __shared__ std::uint32_t warp_counts[kWarps];
  if (launch.tile_start() >= launch.tile_end()) return;
  std::uint32_t kept = 0;
  for (std::uint32_t first = launch.tile_start(); first < launch.tile_end(); first += kStepPoints)
    kept += OwnPoints(launch, first).kept_by_warp;
  kept = sum_over_warps(kept, warp_counts).total;
  if (threadIdx.x == 0) launch.tile_counts[launch.sweeps[blockIdx.y].first_tile + blockIdx.x] = kept;
}

/// The kept points of a step, in their order.
struct KeptPoints {
  Position moved[kStepPoints];
  std::uint32_t indices[kStepPoints];  ///< In their sweep.
};

/// Consecutive threads write consecutive values.
__device__ void write_rows(const MergePlan& plan, const SweepWork& sweep, const KeptPoints& kept,
                           std::uint32_t rows, float* __restrict__ out) {
  const std::uint32_t columns = plan.point_values;
#pragma unroll 4
  for (std::uint32_t at = threadIdx.x; at < rows * columns; at += kThreads) {
    const std::uint32_t row = at / columns;
    const int column = at - row * columns;
    float value = column < 3 ? kept.moved[row][column] : sweep.time_lag;
    if (column >= 3 && column != plan.lag_column)
      value = __ldg(sweep.points + std::size_t{kept.indices[row]} * plan.sweep_values + column);
    out[at] = value;
  }
}

__global__ __launch_bounds__(kThreads) void write_kept(const __grid_constant__ MergeLaunch launch,
                                                       float* __restrict__ out,
                                                       std::uint32_t* __restrict__ read_numbers,
                                                       std::int32_t* __restrict__ total) {
  __shared__ KeptPoints kept;
  __shared__ std::uint32_t earlier_counts[kWarps];
  __shared__ std::uint32_t warp_counts[kWarps];
  if (launch.tile_start() >= launch.tile_end()) return;
  const TiledSweep& sweep = launch.sweeps[blockIdx.y];
  const std::uint32_t tile = sweep.first_tile + blockIdx.x;
  OwnPoints own(launch, launch.tile_start());
  std::uint32_t earlier = 0;
  for (std::uint32_t other = threadIdx.x; other < tile; other += kThreads)
    earlier += launch.tile_counts[other];
  for (int distance = 16; distance > 0; distance /= 2)
    earlier += __shfl_xor_sync(kAllLanes, earlier, distance);
  std::size_t next_row = sum_over_warps(earlier, earlier_counts).total;

  for (std::uint32_t first = launch.tile_start(); first < launch.tile_end(); first += kStepPoints) {
    if (first != launch.tile_start()) own = {launch, first};
    auto [row, rows] = sum_over_warps(own.kept_by_warp, warp_counts);
#pragma unroll
    for (int turn = 0; turn < kPointsPerThread; ++turn) {
      const unsigned lane_bit = 1U << threadIdx.x % 32;
      const std::uint32_t own_row = row + __popc(own.kept_lanes[turn] & (lane_bit - 1));
      row += __popc(own.kept_lanes[turn]);
      if ((own.kept_lanes[turn] & lane_bit) == 0) continue;
#pragma unroll
      for (int axis = 0; axis < 3; ++axis)
        kept.moved[own_row][axis] = moved(sweep.work.motion, sweep.work.transform, own.positions[turn], axis);
      kept.indices[own_row] = first + OwnPoints::place_in_step(turn);
      if (read_numbers != nullptr)
        read_numbers[next_row + own_row] = sweep.first_number + kept.indices[own_row];
    }
    __syncthreads();
    write_rows(launch.plan, sweep.work, kept, rows, out + next_row * launch.plan.point_values);
    next_row += rows;
  }
  if (tile + 1 == launch.tiles && threadIdx.x == 0) *total = next_row;
}

}  // namespace

CloudWork merge_sweeps_cuda(std::span<const SweepWork> sweeps, const MergePlan& plan,
                            std::uint32_t* read_numbers, Workspace& workspace) {
  const std::size_t points = points_of(sweeps);
  if (points == 0) return {};
  MergeLaunch launch{plan,
                     static_cast<std::uint32_t>(ceil_div(points, kMaxTiles * kStepPoints) * kStepPoints)};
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
