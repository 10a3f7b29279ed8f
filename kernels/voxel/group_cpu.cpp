// Cells are found a block of points at a time with SIMD, then numbered through a hash table whose
// size follows the points, never the grid. Compiled once for each SIMD target.

#include <algorithm>
#include <bit>
#include <memory>

#include "kernels/voxel/voxelize.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/voxel/group_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `cell_of` for `count` points, into one array an axis.
void find_cells(const VoxelGrid& grid, const float* points, int point_values, int count,
                const std::array<std::int32_t*, 3>& cells) {
  const hn::ScalableTag<float> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const auto row_starts = hn::Mul(hn::Iota(ints, 0), hn::Set(ints, point_values));
  int at = 0;
  for (; at + lanes <= count; at += lanes) {
    const float* first = points + static_cast<std::ptrdiff_t>(at) * point_values;
    auto x = hn::Zero(floats);
    auto y = x;
    auto z = x;
    if (point_values == 4) {
      auto intensity = x;
      hn::LoadInterleaved4(floats, first, x, y, z, intensity);
    } else {
      x = hn::GatherIndex(floats, first, row_starts);
      y = hn::GatherIndex(floats, first + 1, row_starts);
      z = hn::GatherIndex(floats, first + 2, row_starts);
    }
    const auto finite = hn::And(hn::And(hn::IsFinite(x), hn::IsFinite(y)), hn::IsFinite(z));
    auto inside = finite;
    const auto index_along = [&](decltype(x) value, int axis) HWY_ATTR {
      // Within the grid the quotient is not negative, so truncating it is taking its floor.
      const auto quotient =
          hn::Div(hn::Sub(value, hn::Set(floats, grid.min[axis])), hn::Set(floats, grid.size[axis]));
      const auto within = hn::And(hn::Ge(quotient, hn::Zero(floats)),
                                  hn::Lt(quotient, hn::Set(floats, static_cast<float>(grid.cells[axis]))));
      inside = hn::And(inside, within);
      return hn::ConvertTo(ints, hn::IfThenElseZero(within, quotient));
    };
    const auto column = index_along(x, 0);
    hn::StoreU(index_along(y, 1), ints, cells[1] + at);
    hn::StoreU(index_along(z, 2), ints, cells[2] + at);
    const auto reason =
        hn::IfThenElse(hn::RebindMask(ints, finite), hn::Set(ints, kOutside), hn::Set(ints, kNonFinite));
    hn::StoreU(hn::IfThenElse(hn::RebindMask(ints, inside), column, reason), ints, cells[0] + at);
  }
  for (; at < count; ++at) {
    const Cell cell = cell_of(grid, points + static_cast<std::ptrdiff_t>(at) * point_values);
    for (int axis = 0; axis < 3; ++axis) cells[axis][at] = cell[axis];
  }
}

}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(find_cells);

namespace {

constexpr int kBlockPoints = 512;

struct InsidePoint {
  std::uint64_t key;
  std::uint32_t bucket;
  std::uint32_t at;  // Within its block.
};

struct KeptPoint {
  std::uint32_t point;
  std::uint32_t voxel;
};

class Grouper {
 public:
  Grouper(const CloudWork& cloud, const VoxelPlan& plan)
      : cloud_(cloud),
        plan_(plan),
        most_voxels_(std::min<std::size_t>(cloud.capacity, plan.max_voxels)),
        buckets_(std::bit_ceil(2 * most_voxels_ + 2)),
        shift_(64 - std::countr_zero(buckets_.size())) {
    groups_.counts.points = static_cast<std::int32_t>(cloud.capacity);
    groups_.cells.reserve(most_voxels_);
    voxels_.reserve(most_voxels_);
    kept_.reserve(cloud.capacity);
  }

  void add_block(std::uint32_t first, int count) {
    const float* points = cloud_.points + static_cast<std::size_t>(first) * plan_.point_values;
    const std::array<std::int32_t*, 3> planes{cells_[0].data(), cells_[1].data(), cells_[2].data()};
    HWY_DYNAMIC_DISPATCH(find_cells)(cloud_.grid, points, plan_.point_values, count, planes);
    // Buckets are asked for a block ahead of their use: in a large table each is a cache miss.
    int inside = 0;
    int non_finite = 0;
    for (int at = 0; at < count; ++at) {
      non_finite += cells_[0][at] == kNonFinite ? 1 : 0;
      if (cells_[0][at] < 0) continue;
      const std::uint64_t key = cell_key(cloud_.grid, cell(at));
      const auto bucket = static_cast<std::uint32_t>(key * 0x9e3779b97f4a7c15ULL >> shift_);
      __builtin_prefetch(&buckets_[bucket]);
      inside_[inside++] = {key, bucket, static_cast<std::uint32_t>(at)};
    }
    groups_.counts.non_finite += non_finite;
    groups_.counts.outside += count - inside - non_finite;
    for (const InsidePoint& point : std::span(inside_).first(inside)) add_point(point, first);
  }

  VoxelGroups finish() && {
    groups_.counts.voxels = static_cast<std::int32_t>(voxels_.size());
    groups_.counts.kept = static_cast<std::int32_t>(kept_.size());
    // `starts[v + 1]` is voxel v's next free place while filling, and so ends as voxel v + 1's start.
    groups_.starts.resize(voxels_.size() + 1);
    std::uint32_t total = 0;
    for (std::size_t voxel = 0; voxel < voxels_.size(); ++voxel) {
      groups_.starts[voxel + 1] = total;
      total += voxels_[voxel].kept;
    }
    groups_.order.resize(total);
    for (const KeptPoint& kept : kept_) groups_.order[groups_.starts[kept.voxel + 1]++] = kept.point;
    return std::move(groups_);
  }

 private:
  struct Voxel {
    std::uint64_t key;
    std::int32_t kept;
  };

  [[nodiscard]] Cell cell(std::uint32_t at) const { return {cells_[0][at], cells_[1][at], cells_[2][at]}; }

  void add_point(const InsidePoint& point, std::uint32_t first) {
    std::size_t bucket = point.bucket;
    while (buckets_[bucket] != 0 && voxels_[buckets_[bucket] - 1].key != point.key) {
      bucket = (bucket + 1) & (buckets_.size() - 1);
    }
    if (buckets_[bucket] == 0) {
      if (voxels_.size() == most_voxels_) {
        ++groups_.counts.over_max_voxels;
        return;
      }
      voxels_.push_back({point.key, 0});
      groups_.cells.push_back(cell(point.at));
      buckets_[bucket] = static_cast<std::uint32_t>(voxels_.size());
    }
    const std::uint32_t voxel = buckets_[bucket] - 1;
    if (voxels_[voxel].kept == plan_.max_points) {
      ++groups_.counts.over_max_points;
      return;
    }
    ++voxels_[voxel].kept;
    kept_.push_back({first + point.at, voxel});
  }

  const CloudWork& cloud_;
  const VoxelPlan& plan_;
  std::size_t most_voxels_;
  std::vector<std::uint32_t> buckets_;  // A voxel's number plus one, or 0.
  int shift_;
  std::vector<Voxel> voxels_;
  std::vector<KeptPoint> kept_;
  std::array<std::array<std::int32_t, kBlockPoints>, 3> cells_{};
  std::array<InsidePoint, kBlockPoints> inside_{};
  VoxelGroups groups_;
};

}  // namespace

VoxelGroups group_points_cpu(const CloudWork& cloud, const VoxelPlan& plan) {
  Grouper grouper(cloud, plan);
  for (std::uint32_t first = 0; first < cloud.capacity; first += kBlockPoints) {
    grouper.add_block(first, static_cast<int>(std::min<std::uint32_t>(kBlockPoints, cloud.capacity - first)));
  }
  return std::move(grouper).finish();
}

}  // namespace tensorprep
#endif
