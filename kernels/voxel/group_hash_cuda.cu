// A hash table brings the runs of each cell together, in four launches and without a sort. A voxel's number
// is the rank of its first point among all first points, and a run's place in its voxel is the number of the
// voxel's points that come before it in the file.
//
// Timing decides which bucket a cell gets, where its list lies and the order within that list. No result
// depends on any of those, and no block waits for another.

#include <bit>
#include <cub/block/block_scan.cuh>

#include "kernels/runtime/cuda_check.hpp"
#include "kernels/runtime/warp.cuh"
#include "kernels/voxel/hash_tables.cuh"

namespace tensorprep {
namespace {

constexpr std::uint64_t kNoKey = ~std::uint64_t{0};

template <class T>
struct PrefixSum {
  T before;
  T total;
};

/// Sums over the threads of a block, all of which must call it. It is also a barrier.
template <class T>
__device__ PrefixSum<T> block_prefix_sum(T value) {
  using Scan = cub::BlockScan<T, kTilePoints, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  PrefixSum<T> sum;
  Scan(storage).ExclusiveSum(value, sum.before, sum.total);
  __syncthreads();
  return sum;
}

__device__ std::uint32_t own_point(unsigned tile) { return tile * kTilePoints + threadIdx.x; }

__device__ Cell cell_of_point(const CloudWork& cloud, int point_values, std::size_t point) {
  const float* values = cloud.points + point * point_values;
  const float position[3] = {__ldg(values), __ldg(values + 1), __ldg(values + 2)};
  return cell_of(cloud.grid, position);
}

/// Returns the point that holds the bucket of the cell `key`, which is `point` if no other came sooner.
__device__ std::uint32_t claim_bucket(const HashTables& tables, std::uint64_t key, std::uint32_t point) {
  const std::uint64_t hash = key * 0x9e3779b97f4a7c15ULL;
  // The slowest thread sets the time, and double hashing keeps the longest search short.
  const std::uint32_t stride = static_cast<std::uint32_t>(hash >> 16) | 1;
  for (std::uint32_t bucket = hash >> (64 - tables.bucket_bits);;
       bucket = (bucket + stride) % (1U << tables.bucket_bits)) {
    const std::uint64_t entry = atomicCAS(tables.buckets + bucket, 0, (key + 1) << kHashedPointBits | point);
    if (entry == 0) return point;
    if (entry >> kHashedPointBits == key + 1) return entry % (1U << kHashedPointBits);
  }
}

/// Finds the runs among a warp's points, and adds each to its cell.
__device__ void add_runs(const HashTables& tables, const VoxelGrid& grid, std::uint32_t point,
                         const Cell& cell) {
  const unsigned lane = point % kWarpSize;
  const unsigned non_finite = __ballot_sync(kAllLanes, cell[0] == kNonFinite);
  if (lane == 0 && non_finite != 0) atomicAdd(&tables.totals->non_finite, __popc(non_finite));
  const std::uint64_t key = cell[0] < 0 ? kNoKey : cell_key(grid, cell);
  const unsigned lanes = __match_any_sync(kAllLanes, key);
  PointRun run{};
  if (key != kNoKey && lanes % (1U << lane) == 0) {
    const std::uint32_t holder = claim_bucket(tables, key, point);
    OccupiedCell& occupied = tables.cells[holder];
    if (point <= holder) atomicMax(&occupied.inverted_first, ~point);
    run = {holder, lanes, items_of(atomicAdd(&occupied.runs_and_points, count_pair(1, __popc(lanes)))), 0};
  }
  tables.runs[point] = run;
}

__global__ void find_runs(HashTables tables, DeviceCloud cloud, int point_values) {
  const std::uint32_t point = own_point(blockIdx.x);
  add_runs(tables, cloud.work.grid, point,
           point < cloud.count() ? cell_of_point(cloud.work, point_values, point) : Cell{kOutside, 0, 0});
}

__global__ void merge_and_find_runs(HashTables tables, CloudWork cloud,
                                    const __grid_constant__ SweepTable sweeps) {
  const std::uint32_t point = own_point(blockIdx.x);
  Position position;
  const bool is_kept = point < cloud.capacity && sweeps.load(point, tables.merged, position);
  add_runs(tables, cloud.grid, point, is_kept ? cell_of(cloud.grid, position.data()) : Cell{kOutside, 0, 0});
  const int gaps = __syncthreads_count(point < cloud.capacity && !is_kept);
  if (threadIdx.x == 0 && gaps != 0) atomicAdd(&tables.totals->gaps, gaps);
}

/// Placing a cell's runs one by one takes the square of their number, and placing them through a bitmap takes
/// as long as the cloud has warps. So cells change method near the square root of that.
__device__ bool is_crowded(std::uint32_t runs, std::uint32_t capacity) {
  return runs > kWarpSize && runs * runs > capacity / (4 * kWarpSize);
}

/// Numbers the voxels that open in each tile, and gives them room for their points.
__global__ void open_voxels(HashTables tables, std::uint32_t capacity) {
  __shared__ std::uint32_t tile_room;
  const std::uint32_t point = own_point(blockIdx.x);
  const PointRun run = tables.runs[point];
  const OccupiedCell cell = run.lanes != 0 ? tables.cells[run.cell] : OccupiedCell{};
  const bool opens = cell.inverted_first == ~point;
  const auto [before, total] = block_prefix_sum(opens ? count_pair(1, points_of(cell.runs_and_points)) : 0);
  if (threadIdx.x == 0) {
    tables.tile_voxels[blockIdx.x] = items_of(total);
    if (total != 0) tile_room = points_of(atomicAdd(&tables.totals->voxels_and_points, total));
  }
  __syncthreads();
  if (!opens) return;
  tables.runs[point].voxel = items_of(before);
  tables.cells[run.cell].start = tile_room + points_of(before);
  if (is_crowded(items_of(cell.runs_and_points), capacity))
    tables.crowded_cells[atomicAdd(&tables.totals->crowded_cells, 1)] = run.cell;
}

__device__ void number_tiles(std::uint32_t* tile_voxels, unsigned tiles) {
  std::uint32_t voxels = 0;
  for (unsigned start = 0; start < tiles; start += kTilePoints) {
    const unsigned tile = start + threadIdx.x;
    const auto [before, total] = block_prefix_sum(tile < tiles ? tile_voxels[tile] : 0);
    if (tile < tiles) tile_voxels[tile] = voxels + before;
    voxels += total;
  }
}

/// Until points are found to be over a cap, all those inside count as kept.
__device__ VoxelCounts counts_of(const CloudTotals& totals, const DeviceCloud& cloud, const VoxelPlan& plan) {
  VoxelCounts counts;
  counts.points = cloud.count() - totals.gaps;
  counts.non_finite = totals.non_finite;
  counts.kept = points_of(totals.voxels_and_points);
  counts.outside = counts.points - counts.non_finite - counts.kept;
  counts.voxels = min(static_cast<std::int32_t>(items_of(totals.voxels_and_points)), plan.max_voxels);
  return counts;
}

/// The first block sums up the cloud, while the others put each run into its cell's list.
__global__ void list_runs(HashTables tables, DeviceCloud cloud, VoxelPlan plan, VoxelCounts* counts) {
  if (blockIdx.x == 0) {
    number_tiles(tables.tile_voxels, gridDim.x - 1);
    if (threadIdx.x != 0) return;
    *counts = counts_of(*tables.totals, cloud, plan);
    tables.totals->rows = plan.rows == VoxelRows::padded ? plan.max_voxels : counts->voxels;
    *tables.cloud = cloud;
    return;
  }
  const std::uint32_t point = own_point(blockIdx.x - 1);
  const PointRun run = tables.runs[point];
  if (run.lanes == 0) return;
  const OccupiedCell cell = tables.cells[run.cell];
  if (items_of(cell.runs_and_points) > 1)
    tables.lists[cell.start + run.arrival] = {point / kWarpSize, run.lanes};
}

/// Writes a run's points into their voxel's `order`, from `slot` on and as far as they fit.
__device__ void keep_points(ListedRun run, std::uint32_t slot, std::uint32_t slots, std::uint32_t* order) {
  for (; run.lanes != 0 && slot < slots; run.lanes &= run.lanes - 1)
    order[slot++] = run.warp * kWarpSize + __ffs(run.lanes) - 1;
}

__device__ void order_run(const HashTables& tables, const OccupiedCell& cell, ListedRun run,
                          std::uint32_t max_points) {
  if (items_of(cell.runs_and_points) == 1) return keep_points(run, 0, max_points, tables.order + cell.start);
  std::uint32_t slot = 0;
#pragma unroll 8
  for (std::uint32_t at = 0; at < items_of(cell.runs_and_points); ++at) {
    const ListedRun other = tables.lists[cell.start + at];
    slot += other.warp < run.warp ? __popc(other.lanes) : 0;
  }
  keep_points(run, slot, max_points, tables.order + cell.start);
}

/// A whole block marks the cell's points in a bitmap of a part of the cloud, and reads them off in order. It
/// goes on to the next part until the voxel is full.
__device__ void order_crowded_cell(const HashTables& tables, const OccupiedCell cell,
                                   std::uint32_t max_points) {
  constexpr int kWordsPerThread = 8;
  constexpr std::uint32_t kWords = kTilePoints * kWordsPerThread;
  __shared__ std::uint32_t bitmap[kWords];
  const std::uint32_t own_word = threadIdx.x * kWordsPerThread;
  const std::uint32_t slots = min(points_of(cell.runs_and_points), max_points);
  std::uint32_t first_warp = ~cell.inverted_first / kWarpSize;
  for (std::uint32_t filled = 0; filled < slots; first_warp += kWords) {
    for (int word = 0; word < kWordsPerThread; ++word) bitmap[own_word + word] = 0;
    __syncthreads();
#pragma unroll 4
    for (std::uint32_t at = threadIdx.x; at < items_of(cell.runs_and_points); at += kTilePoints) {
      const ListedRun run = tables.lists[cell.start + at];
      if (run.warp - first_warp < kWords) bitmap[run.warp - first_warp] = run.lanes;
    }
    __syncthreads();
    std::uint32_t points = 0;
    for (int word = 0; word < kWordsPerThread; ++word) points += __popc(bitmap[own_word + word]);
    auto [before, total] = block_prefix_sum(points);
#pragma unroll 1
    for (std::uint32_t word = own_word; word < own_word + kWordsPerThread; ++word) {
      keep_points({first_warp + word, bitmap[word]}, filled + before, slots, tables.order + cell.start);
      before += __popc(bitmap[word]);
    }
    filled += total;
  }
}

/// Moves the points that a block's threads have dropped out of `kept`, with few atomics.
__device__ void count_dropped(std::uint32_t over_max_voxels, std::uint32_t over_max_points,
                              VoxelCounts& counts) {
  const CountPair total = block_prefix_sum(count_pair(over_max_voxels, over_max_points)).total;
  if (threadIdx.x != 0 || total == 0) return;
  atomicAdd(&counts.over_max_voxels, items_of(total));
  atomicAdd(&counts.over_max_points, points_of(total));
  atomicSub(&counts.kept, items_of(total) + points_of(total));
}

/// Puts each voxel's points in file order, and its first run describes its row. The first `crowd_blocks`
/// blocks share the crowded cells, and the others take a tile each.
__global__ void order_points(HashTables tables, CloudWork cloud, VoxelPlan plan, unsigned crowd_blocks,
                             RowOutputs out) {
  const std::uint32_t max_points = plan.max_points;
  if (blockIdx.x < crowd_blocks) {
    for (std::uint32_t at = blockIdx.x; at < tables.totals->crowded_cells; at += crowd_blocks)
      order_crowded_cell(tables, tables.cells[tables.crowded_cells[at]], max_points);
    return;
  }
  const unsigned tile = blockIdx.x - crowd_blocks;
  const std::uint32_t point = own_point(tile);
  const PointRun run = tables.runs[point];
  const std::uint32_t voxel = tables.tile_voxels[tile] + run.voxel;
  const OccupiedCell cell = run.lanes != 0 ? tables.cells[run.cell] : OccupiedCell{};
  const std::uint32_t points = cell.inverted_first == ~point ? points_of(cell.runs_and_points) : 0;
  const bool has_row = points != 0 && voxel < static_cast<std::uint32_t>(plan.max_voxels);
  if (has_row) {
    write_coords(plan, cloud.number_offset, cloud.grid, cell_of_point(cloud, plan.point_values, point),
                 out.coords + voxel * plan.coord_columns());
    out.sources[voxel] = {cell.start, 0};
    out.num_points[voxel] = min(points, max_points);
  }
  if (run.lanes != 0 && !is_crowded(items_of(cell.runs_and_points), cloud.capacity))
    order_run(tables, cell, {point / kWarpSize, run.lanes}, max_points);
  count_dropped(has_row ? 0 : points, has_row ? points - min(points, max_points) : 0, *out.counts);
}

/// Calls into CUDA are much of a lone cloud's time, so all tables share one allocation and one clearing.
HashTables allocate_tables(std::uint32_t points, unsigned tiles, std::size_t merged_values,
                           Workspace& workspace) {
  HashTables tables{};
  tables.bucket_bits = std::bit_width(points + points / 2);  // At most two thirds are ever claimed.
  const auto for_each_table = [&](const auto& visit) {
    visit(tables.totals, 1);
    visit(tables.buckets, 1U << tables.bucket_bits);
    visit(tables.cells, points);
    visit(tables.runs, tiles * kTilePoints);
    visit(tables.lists, points);
    visit(tables.order, points);
    visit(tables.crowded_cells, points / kWarpSize);
    visit(tables.tile_voxels, tiles);
    visit(tables.cloud, 1);
    visit(tables.sources, points);
    visit(tables.merged, merged_values);
  };
  std::size_t bytes = 0;
  for_each_table([&](auto* table, std::size_t count) {
    bytes += round_up(count * sizeof(*table), Workspace::kAlignment);
  });
  std::byte* const memory = workspace.allocate<std::byte>(bytes);
  std::byte* next = memory;
  for_each_table([&]<class Entry>(Entry*& table, std::size_t count) {
    table = reinterpret_cast<Entry*>(next);
    next += round_up(count * sizeof(Entry), Workspace::kAlignment);
  });
  workspace.zero(memory, reinterpret_cast<std::byte*>(tables.runs) - memory);
  return tables;
}

}  // namespace

bool can_hash(const CloudWork& cloud) {
  return cloud.capacity != 0 && cloud.capacity <= 1U << kHashedPointBits &&
         cloud.grid.cell_count() >> (64 - kHashedPointBits) == 0;
}

DeviceGroups group_by_hashing(CloudWork cloud, const VoxelPlan& plan, const VoxelBuffers& out,
                              Workspace& workspace, const SweepTable* sweeps) {
  const Stream stream = workspace.stream();
  const unsigned tiles = ceil_div(cloud.capacity, kTilePoints);
  const std::size_t max_rows = plan.max_rows(cloud.capacity);
  const std::size_t merged_values = sweeps != nullptr ? std::size_t{cloud.capacity} * plan.point_values : 0;
  const HashTables tables = allocate_tables(cloud.capacity, tiles, merged_values, workspace);
  if (sweeps != nullptr) cloud.points = tables.merged;
  const DeviceCloud numbered{cloud, 0};
  const bool has_voxels = plan.features != VoxelFeatures::dynamic;
  if (sweeps != nullptr) {
    merge_and_find_runs<<<tiles, kTilePoints, 0, stream>>>(tables, cloud, *sweeps);
  } else {
    find_runs<<<tiles, kTilePoints, 0, stream>>>(tables, numbered, plan.point_values);
  }
  open_voxels<<<tiles, kTilePoints, 0, stream>>>(tables, cloud.capacity);
  list_runs<<<1 + (has_voxels ? tiles : 0), kTilePoints, 0, stream>>>(tables, numbered, plan,
                                                                      out.counts.data());
  if (has_voxels) {
    const RowOutputs rows = prepare_rows(tables.sources, max_rows, plan, out, workspace);
    const unsigned crowd_blocks = ceil_div(tiles, 4U);
    order_points<<<crowd_blocks + tiles, kTilePoints, 0, stream>>>(tables, cloud, plan, crowd_blocks, rows);
  }
  check_launch("grouping points");
  return {tables.cloud, tables.order, tables.sources, &tables.totals->rows, max_rows};
}

}  // namespace tensorprep
