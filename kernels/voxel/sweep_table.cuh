#pragma once

// A few sweeps as a launch's argument, so that nothing has to be uploaded for them.

#include "kernels/voxel/merge.hpp"

namespace tensorprep {

/// A launch's arguments may take 4 KiB.
constexpr std::size_t kSweepsPerLaunch = 12;

/// Lets the kernel that finds a cloud's cells merge its sweeps on the way. A point keeps its place among
/// those of all sweeps, so the merged cloud has gaps where points were dropped. No sweep may have a camera's
/// filter.
struct SweepTable {
  int sweep_values;
  int point_values;
  int lag_column;
  std::uint32_t sweep_count;
  std::uint32_t starts[kSweepsPerLaunch];
  SweepWork sweeps[kSweepsPerLaunch];

  SweepTable(std::span<const SweepWork> all, const MergePlan& plan)
      : sweep_values(plan.sweep_values),
        point_values(plan.point_values),
        lag_column(plan.lag_column),
        sweep_count(all.size()),
        starts{} {
    for (std::size_t at = 0; at < all.size(); ++at) {
      starts[at] = points_of(all.first(at));
      sweeps[at] = all[at];
    }
  }

  /// Writes the point's row and gives its position, unless it is dropped.
  __device__ bool load(std::uint32_t point, float* __restrict__ merged, Position& position) const {
    std::uint32_t own = 0;
#pragma unroll
    for (std::uint32_t at = 1; at < kSweepsPerLaunch; ++at)
      own += at < sweep_count && starts[at] <= point ? 1 : 0;
    const SweepWork& sweep = sweeps[own];
    const float* const values = sweep.points + std::size_t{point - starts[own]} * sweep_values;
    const Position stored{__ldg(values), __ldg(values + 1), __ldg(values + 2)};
    if (sweep.filter == PointFilter::own_vehicle && is_on_own_vehicle(stored)) return false;
    float* const row = merged + std::size_t{point} * point_values;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      row[axis] = position[axis] = moved(sweep.motion, sweep.transform, stored, axis);
    for (int column = 3; column < point_values; ++column)
      row[column] = column == lag_column ? sweep.time_lag : __ldg(values + column);
    return true;
  }
};

}  // namespace tensorprep
