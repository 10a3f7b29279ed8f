// A block of points is split into one array for each axis, on which the compiler vectorises the shared
// arithmetic. Compiled once for each SIMD target.

#include <algorithm>

#include "kernels/voxel/merge.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/voxel/merge_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

constexpr std::size_t kBlockPoints = 256;
constexpr std::size_t kLineValues = 64 / sizeof(float);

struct Block {
  std::size_t count;
  std::array<std::array<float, kBlockPoints>, 3> axes;
  std::array<std::int32_t, kBlockPoints> is_kept;

  [[nodiscard]] Position position(std::size_t at) const { return {axes[0][at], axes[1][at], axes[2][at]}; }
};

template <PointFilter kFilter>
[[gnu::flatten]] void filter_block(const Camera& camera, Block& __restrict block) {
  for (std::size_t at = 0; at < block.count; ++at)
    block.is_kept[at] = static_cast<std::int32_t>(passes(kFilter, camera, block.position(at)));
}

template <Motion kMotion>
[[gnu::flatten]] void move_block(const Affine<double>& transform, Block& __restrict block) {
  for (std::size_t at = 0; kMotion != Motion::none && at < block.count; ++at) {
    const Position point = block.position(at);
    for (int axis = 0; axis < 3; ++axis) block.axes[axis][at] = moved(kMotion, transform, point, axis);
  }
}

// These are in the order of their enumerations.
constexpr std::array kFilters{filter_block<PointFilter::none>, filter_block<PointFilter::own_vehicle>,
                              filter_block<PointFilter::openpcdet_camera>,
                              filter_block<PointFilter::mmdet3d_camera>};
constexpr std::array kMotions{move_block<Motion::none>, move_block<Motion::rounded_once>,
                              move_block<Motion::rounded_twice>};

/// `kValues` is the width of both the sweep and the result where that is common enough to unroll, else 0.
template <std::size_t kValues>
std::uint32_t merge_rows(const SweepWork& sweep, const MergePlan& plan, std::uint32_t first_number,
                         float* __restrict out, std::uint32_t* read_numbers) {
  const std::size_t sweep_values = kValues != 0 ? kValues : plan.sweep_values;
  const std::size_t point_values = kValues != 0 ? kValues : plan.point_values;
  const std::size_t own_values = std::min(sweep_values, point_values);
  const int lag_column = plan.lag_column;
  std::uint32_t kept = 0;
  Block block;
  for (std::size_t first = 0; first < sweep.count; first += kBlockPoints) {
    const float* const rows = sweep.points + first * sweep_values;
    block.count = std::min(kBlockPoints, sweep.count - first);
    for (std::size_t at = 0; at < block.count; ++at) {
      for (std::size_t axis = 0; axis < 3; ++axis) block.axes[axis][at] = rows[at * sweep_values + axis];
    }
    // A cloud's sweeps have left the cache, so the next block's rows are fetched while this one is worked on.
    for (std::size_t value = 0; value < block.count * sweep_values; value += kLineValues)
      __builtin_prefetch(rows + std::min(kBlockPoints, sweep.count - first - block.count) * sweep_values +
                         value);
    kFilters[static_cast<std::size_t>(sweep.filter)](plan.camera, block);
    kMotions[static_cast<std::size_t>(sweep.motion)](sweep.transform, block);
    // A scan enters and leaves a filter seldom, so this branch is well predicted.
    for (std::size_t at = 0; at < block.count; ++at) {
      if (block.is_kept[at] == 0) continue;
      float* const row = out + kept * point_values;
      for (std::size_t axis = 0; axis < 3; ++axis) row[axis] = block.axes[axis][at];
      std::copy_n(rows + at * sweep_values + 3, own_values - 3, row + 3);
      if (lag_column >= 0) row[lag_column] = sweep.time_lag;
      if (read_numbers != nullptr) read_numbers[kept] = first_number + first + at;
      ++kept;
    }
  }
  return kept;
}

std::uint32_t merge_sweep(const SweepWork& sweep, const MergePlan& plan, std::uint32_t first_number,
                          float* out, std::uint32_t* read_numbers) {
  auto* merge = merge_rows<0>;
  if (plan.sweep_values == 4 && plan.point_values == 4) merge = merge_rows<4>;
  if (plan.sweep_values == 5 && plan.point_values == 5) merge = merge_rows<5>;
  return merge(sweep, plan, first_number, out, read_numbers);
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(merge_sweep);

std::uint32_t merge_sweeps_cpu(std::span<const SweepWork> sweeps, const MergePlan& plan, float* points,
                               std::uint32_t* read_numbers) {
  std::uint32_t read = 0;
  std::uint32_t kept = 0;
  for (const SweepWork& sweep : sweeps) {
    kept +=
        HWY_DYNAMIC_DISPATCH(merge_sweep)(sweep, plan, read, points + std::size_t{kept} * plan.point_values,
                                          read_numbers == nullptr ? nullptr : read_numbers + kept);
    read += sweep.count;
  }
  return kept;
}

}  // namespace tensorprep
#endif
