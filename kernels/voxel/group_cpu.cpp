// Cells are found a block of points at a time with SIMD, then numbered through a hash table whose
// size follows the points, or through a table of the grid if that is no larger. Compiled once for each SIMD
// target.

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
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// `cell_of` for `count` points, into one array an axis. Returns how many are not finite.
/// As many points at `upcoming` are fetched meanwhile, so that the next call does not wait for memory.
int find_cells(const VoxelGrid& grid, const float* points, const float* upcoming, int point_values, int count,
               const std::array<std::int32_t*, 3>& cells) {
  const hn::ScalableTag<float> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const auto row_starts = hn::Mul(hn::Iota(ints, 0), hn::Set(ints, point_values));
  constexpr int kLineValues = 64 / sizeof(float);
  int non_finite = 0;
  int at = 0;
  for (; at + lanes <= count; at += lanes) {
    const float* first = points + static_cast<std::ptrdiff_t>(at) * point_values;
    for (int value = 0; value < lanes * point_values; value += std::max(kLineValues, point_values))
      __builtin_prefetch(upcoming + (first - points) + value);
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
    non_finite += lanes - static_cast<int>(hn::CountTrue(floats, finite));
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
    non_finite += cell[0] == kNonFinite ? 1 : 0;
  }
  return non_finite;
}

/// The same under torchsparse's rule. Its plain loop is here to get each target's rounding instructions.
[[gnu::flatten]] int find_torchsparse_cells(const VoxelPlan& plan, const VoxelGrid& grid, const float* points,
                                            int count, const std::array<std::int32_t*, 3>& cells) {
  int non_finite = 0;
  for (int at = 0; at < count; ++at) {
    const Cell cell =
        torchsparse_cell_of(plan, grid, points + static_cast<std::ptrdiff_t>(at) * plan.point_values);
    for (int axis = 0; axis < 3; ++axis) cells[axis][at] = cell[axis];
    non_finite += cell[0] == kNonFinite ? 1 : 0;
  }
  return non_finite;
}

/// Packs the `cell_key` and the index of each point that is inside a small grid. Returns how many there are.
std::size_t pack_inside(const VoxelGrid& grid, const std::array<std::int32_t*, 3>& cells, std::int32_t first,
                        int count, std::int32_t* keys, std::int32_t* indices) {
  const hn::ScalableTag<std::int32_t> ints;
  std::size_t inside = 0;
  for (int at = 0; at < count; at += static_cast<int>(hn::Lanes(ints))) {
    const auto x = hn::LoadU(ints, cells[0] + at);
    const auto row = hn::Add(hn::Mul(hn::LoadU(ints, cells[2] + at), hn::Set(ints, grid.cells[1])),
                             hn::LoadU(ints, cells[1] + at));
    const auto key = hn::Add(hn::Mul(row, hn::Set(ints, grid.cells[0])), x);
    const auto wanted = hn::And(hn::FirstN(ints, count - at), hn::Gt(x, hn::Set(ints, -1)));
    if (hn::AllFalse(ints, wanted)) continue;
    hn::StoreU(key, ints, keys + inside);
    hn::StoreU(hn::Iota(ints, first + at), ints, indices + inside);
    // A scan enters and leaves the grid seldom, and Highway 1.0's own compression is slow.
    if (hn::AllTrue(ints, wanted)) {
      inside += hn::Lanes(ints);
      continue;
    }
    const std::size_t stored = inside;
    for (int lane = 0; lane < std::min(static_cast<int>(hn::Lanes(ints)), count - at); ++lane) {
      keys[inside] = keys[stored + lane];
      indices[inside] = indices[stored + lane];
      inside += cells[0][at + lane] >= 0 ? 1 : 0;
    }
  }
  return inside;
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(find_cells);
HWY_EXPORT(find_torchsparse_cells);
HWY_EXPORT(pack_inside);

namespace {

constexpr int kBlockPoints = 512;

/// A cell's entry in a table of the grid is its voxel's number, and below that its points.
constexpr int kPointBits = 12;

bool suits_grid_table(const CloudWork& cloud, const VoxelPlan& plan) {
  constexpr std::uint64_t kMaxCellsPerPoint = 8;
  return plan.max_points < 1 << kPointBits &&
         cloud.grid.cell_count() <
             std::min<std::uint64_t>(1 << (32 - kPointBits), kMaxCellsPerPoint * cloud.capacity);
}

/// A larger table is filled more tightly, and is freed before the voxels are written.
constexpr std::size_t kMaxSmallBuckets = std::size_t{1} << 24;

std::size_t hash_buckets_for(std::size_t voxels) {
  return std::max(std::bit_ceil(voxels + voxels / 4 + 2),
                  std::min(std::bit_ceil(3 * voxels + 2), kMaxSmallBuckets));
}

struct InsidePoint {
  std::uint64_t key;
  std::uint32_t bucket;
  std::uint32_t at;  // Within its block.
};

/// Whether a point is inside, opens a voxel or is kept cannot be predicted, so those are not branches:
/// each list is always written at its end, and grows or not. That needs one spare entry in each.
class Grouper {
 public:
  Grouper(const CloudWork& cloud, const VoxelPlan& plan)
      : cloud_(cloud),
        plan_(plan),
        max_voxels_(std::min<std::uint32_t>(cloud.capacity, plan.max_voxels)),
        by_grid_(suits_grid_table(cloud, plan)),
        bucket_count_(by_grid_ ? cloud.grid.cell_count() : hash_buckets_for(max_voxels_)) {
    // One block, which the allocator hands back for the next cloud instead of returning it to the kernel.
    const std::size_t voxel_bytes = (max_voxels_ + std::size_t{2}) * sizeof(FoundVoxel);
    const std::size_t kept_bytes = (cloud.capacity + std::size_t{1}) * sizeof(KeptPoint);
    const std::size_t small_buckets = bucket_count_ <= kMaxSmallBuckets ? bucket_count_ : 0;
    groups_.memory.reset(new std::byte[voxel_bytes + kept_bytes + small_buckets * sizeof(std::uint32_t)]);
    voxels_ = reinterpret_cast<FoundVoxel*>(groups_.memory.get());
    kept_ = reinterpret_cast<KeptPoint*>(groups_.memory.get() + voxel_bytes);
    buckets_ = reinterpret_cast<std::uint32_t*>(groups_.memory.get() + voxel_bytes + kept_bytes);
    std::fill_n(buckets_, small_buckets, 0);
    large_buckets_.resize(bucket_count_ - small_buckets);
    if (!large_buckets_.empty()) buckets_ = large_buckets_.data();
    voxels_[0] = {};
    groups_.counts.points = static_cast<std::int32_t>(cloud.capacity);
  }

  void add_block(std::uint32_t first, int count) {
    const float* points = cloud_.points + static_cast<std::size_t>(first) * plan_.point_values;
    const std::array<std::int32_t*, 3> planes{cells_[0].data(), cells_[1].data(), cells_[2].data()};
    const std::size_t ahead = std::min<std::size_t>(count, cloud_.capacity - first - count);
    const int non_finite =
        plan_.cell_rule == CellRule::torchsparse
            ? HWY_DYNAMIC_DISPATCH(find_torchsparse_cells)(plan_, cloud_.grid, points, count, planes)
            : HWY_DYNAMIC_DISPATCH(find_cells)(cloud_.grid, points, points + ahead * plan_.point_values,
                                               plan_.point_values, count, planes);
    const int inside = by_grid_ ? add_by_grid(planes, first, count) : add_by_hash(first, count);
    groups_.counts.non_finite += non_finite;
    groups_.counts.outside += count - inside - non_finite;
  }

  VoxelGroups finish() && {
    VoxelCounts& counts = groups_.counts;
    counts.over_max_points =
        counts.points - counts.non_finite - counts.outside - counts.over_max_voxels - counts.kept;
    const VoxelGrid grid = cloud_.grid;
    for (FoundVoxel& voxel : std::span(voxels_ + 1, by_grid_ ? counts.voxels : 0)) {
      const auto key = static_cast<std::uint32_t>(voxel.key);
      voxel.cell = cell_of_key(grid, key);
      voxel.points = static_cast<std::int32_t>(buckets_[key] % (1 << kPointBits));
    }
    groups_.voxels = {voxels_ + 1, static_cast<std::size_t>(counts.voxels)};
    groups_.kept = {kept_, static_cast<std::size_t>(counts.kept)};
    return std::move(groups_);
  }

 private:
  [[nodiscard]] Cell cell(std::uint32_t at) const { return {cells_[0][at], cells_[1][at], cells_[2][at]}; }

  /// Each of these two returns how many of the block's points are inside.
  int add_by_grid(const std::array<std::int32_t*, 3>& planes, std::uint32_t first, int count) {
    std::array<std::int32_t, kBlockPoints> keys;
    std::array<std::int32_t, kBlockPoints> indices;
    const std::size_t inside = HWY_DYNAMIC_DISPATCH(pack_inside)(
        cloud_.grid, planes, static_cast<std::int32_t>(first), count, keys.data(), indices.data());
    for (const std::int32_t key : std::span(keys).first(inside)) __builtin_prefetch(buckets_ + key);
    const std::uint32_t max_voxels = max_voxels_;
    const std::uint32_t max_points = plan_.max_points;
    std::uint32_t voxels = groups_.counts.voxels;
    KeptPoint* kept = kept_ + groups_.counts.kept;
    for (std::size_t at = 0; at < inside; ++at) {
      std::uint32_t entry = buckets_[keys[at]];
      const auto is_new = static_cast<std::uint32_t>(entry == 0);
      if (voxels + is_new > max_voxels) {
        ++groups_.counts.over_max_voxels;
        continue;
      }
      voxels_[voxels + 1].key = keys[at];
      voxels += is_new;
      entry |= voxels << kPointBits & (0 - is_new);
      const std::uint32_t slot = entry % (1 << kPointBits);
      const auto fits = static_cast<std::uint32_t>(slot < max_points);
      buckets_[keys[at]] = entry + fits;
      *kept = {static_cast<std::uint32_t>(indices[at]), (entry >> kPointBits) - 1, slot};
      kept += fits;
    }
    groups_.counts.voxels = static_cast<std::int32_t>(voxels);
    groups_.counts.kept = static_cast<std::int32_t>(kept - kept_);
    return static_cast<int>(inside);
  }

  int add_by_hash(std::uint32_t first, int count) {
    int inside = 0;
    for (int at = 0; at < count; ++at) {
      inside_[inside].at = at;
      inside += static_cast<int>(cells_[0][at] >= 0);
    }
    // Buckets are asked for a block ahead of their use: in a large table each is a cache miss.
    const VoxelGrid grid = cloud_.grid;
    const int shift = 64 - std::countr_zero(bucket_count_);
    for (InsidePoint& point : std::span(inside_).first(inside)) {
      point.key = cell_key(grid, cell(point.at));
      point.bucket = static_cast<std::uint32_t>(point.key * 0x9e3779b97f4a7c15ULL >> shift);
      __builtin_prefetch(buckets_ + point.bucket);
    }
    // So is the voxel that each bucket leads to. Without this, a mispredicted search would wait for it.
    for (const InsidePoint& point : std::span(inside_).first(inside))
      __builtin_prefetch(voxels_ + buckets_[point.bucket]);
    add_points(std::span(inside_).first(inside), first);
    return inside;
  }

  void add_points(std::span<const InsidePoint> points, std::uint32_t first) {
    const std::size_t last_bucket = bucket_count_ - 1;
    const std::uint32_t max_voxels = max_voxels_;
    const std::int32_t max_points = plan_.max_points;
    std::uint32_t voxels = groups_.counts.voxels;
    std::uint32_t kept = groups_.counts.kept;
    for (const InsidePoint& point : points) {
      std::size_t bucket = point.bucket;
      voxels_[0].key = point.key;  // So that an empty bucket ends the search too.
      while (voxels_[buckets_[bucket]].key != point.key) bucket = (bucket + 1) & last_bucket;
      const auto is_new = static_cast<std::uint32_t>(buckets_[bucket] == 0);
      if (voxels + is_new > max_voxels) {
        ++groups_.counts.over_max_voxels;
        continue;
      }
      voxels_[voxels + 1] = {point.key, cell(point.at), 0};
      voxels += is_new;
      const std::uint32_t number = buckets_[bucket] |= voxels & (0 - is_new);
      const std::int32_t slot = voxels_[number].points;
      const auto fits = static_cast<std::int32_t>(slot < max_points);
      voxels_[number].points = slot + fits;
      kept_[kept] = {first + point.at, number - 1, static_cast<std::uint32_t>(slot)};
      kept += fits;
    }
    groups_.counts.voxels = static_cast<std::int32_t>(voxels);
    groups_.counts.kept = static_cast<std::int32_t>(kept);
  }

  const CloudWork& cloud_;
  const VoxelPlan& plan_;
  std::uint32_t max_voxels_;
  bool by_grid_;
  std::size_t bucket_count_;
  FoundVoxel* voxels_ = nullptr;  // Numbered from 1.
  KeptPoint* kept_ = nullptr;
  std::uint32_t* buckets_ = nullptr;  // A voxel's number, or 0.
  std::vector<std::uint32_t> large_buckets_;
  std::array<std::array<std::int32_t, kBlockPoints>, 3> cells_{};
  std::array<InsidePoint, kBlockPoints> inside_{};
  VoxelGroups groups_;
};

VoxelGroups group_by_first_appearance(const CloudWork& cloud, const VoxelPlan& plan) {
  Grouper grouper(cloud, plan);
  for (std::uint32_t first = 0; first < cloud.capacity; first += kBlockPoints) {
    grouper.add_block(first, static_cast<int>(std::min<std::uint32_t>(kBlockPoints, cloud.capacity - first)));
  }
  return std::move(grouper).finish();
}

}  // namespace

VoxelGroups group_points_cpu(const CloudWork& cloud, const VoxelPlan& plan) {
  VoxelGroups groups = group_by_first_appearance(cloud, plan);
  if (plan.cell_rule == CellRule::torchsparse) sort_voxels_cpu(groups, cloud.grid);
  return groups;
}

}  // namespace tensorprep
#endif
