// A stable sort by cell puts each voxel's points together, in file order. A voxel's number is then
// the rank of its first point among all first points: in the file under spconv's rule, and in the sorted
// order under torchsparse's. No step depends on thread timing.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <thrust/iterator/transform_iterator.h>

#include <bit>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/std/bit>

#include "kernels/runtime/cuda_check.hpp"
#include "kernels/voxel/device_batch.cuh"

namespace tensorprep {
namespace {

namespace cg = cooperative_groups;

constexpr int kPointsPerThread = 4;

/// A key is a cloud above a cell. Under spconv's rule it is enough to sort by the cell, since the sort is
/// stable.
template <class Key>
struct KeyLayout {
  int cell_bits;

  __device__ Key no_cell() const { return (Key{1} << cell_bits) - 1; }
  __device__ Key key(unsigned cloud, std::uint64_t cell) const {
    return Key{cloud} << cell_bits | static_cast<Key>(cell);
  }
  __device__ unsigned cloud(Key key) const { return key >> cell_bits; }
  __device__ Key cell(Key key) const { return key & no_cell(); }
};

template <class Key>
struct SortedPoints {
  KeyLayout<Key> layout;
  const Key* keys;
  const std::uint32_t* order;
  std::uint32_t count;
  CellRule rule;

  /// The place in the batch by which the voxel that starts `at` is ranked.
  __device__ std::uint32_t ranked_place(const DeviceCloud& cloud, std::uint32_t at) const {
    return rule == CellRule::spconv ? cloud.first_point + order[at] : at;
  }

  __device__ bool starts_voxel(std::uint32_t at) const {
    return at < count && layout.cell(keys[at]) != layout.no_cell() && (at == 0 || keys[at - 1] != keys[at]);
  }

  /// Doubling, then bisection: a cell that holds the whole cloud costs a few dozen loads.
  __device__ std::uint32_t voxel_length(std::uint32_t start) const {
    const auto holds = [&](std::uint32_t offset) {
      return offset < count - start && keys[start + offset] == keys[start];
    };
    std::uint32_t step = 1;
    while (holds(step)) step *= 2;
    std::uint32_t last = step / 2;
    for (step /= 4; step > 0; step /= 2) last += holds(last + step) ? step : 0;
    return last + 1;
  }
};

/// A bit for each point that opens a voxel, and the count of such bits before each word.
struct FirstPoints {
  std::uint32_t* bits;
  std::uint32_t* before_word;

  __device__ std::uint32_t rank(std::uint32_t point) const {
    return before_word[point / 32] + __popc(bits[point / 32] & ((1U << point % 32) - 1));
  }
};

struct CountBits {
  __host__ __device__ std::uint32_t operator()(std::uint32_t word) const { return cuda::std::popcount(word); }
};

struct CloudRows {
  std::uint32_t first_rank;
  std::uint32_t first_row;
};

template <class Key, CellRule kRule>
__global__ void make_keys(const DeviceCloud* __restrict__ clouds, VoxelPlan plan, KeyLayout<Key> layout,
                          Key* __restrict__ keys, std::uint32_t* __restrict__ order, VoxelCounts* counts) {
  const DeviceCloud cloud = clouds[blockIdx.y];
  const std::uint32_t count = cloud.count();
  const std::uint32_t first = blockIdx.x * kVoxelThreads * kPointsPerThread + threadIdx.x;
  float points[kPointsPerThread][3] = {};
#pragma unroll
  for (int step = 0; step < kPointsPerThread; ++step) {
    const std::size_t index = first + step * kVoxelThreads;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      if (index < count) points[step][axis] = __ldg(cloud.work.points + index * plan.point_values + axis);
    }
  }
  int outside = 0;
  int non_finite = 0;
#pragma unroll
  for (int step = 0; step < kPointsPerThread; ++step) {
    const std::uint32_t index = first + step * kVoxelThreads;
    const Cell cell = kRule == CellRule::spconv ? cell_of(cloud.work.grid, points[step])
                                                : torchsparse_cell_of(plan, cloud.work.grid, points[step]);
    outside += __syncthreads_count(index < count && cell[0] == kOutside);
    non_finite += __syncthreads_count(index < count && cell[0] == kNonFinite);
    if (index < cloud.work.capacity) {
      const bool inside = index < count && cell[0] >= 0;
      keys[cloud.first_point + index] =
          layout.key(blockIdx.y, inside ? cell_key(cloud.work.grid, cell) : layout.no_cell());
      order[cloud.first_point + index] = index;
    }
  }
  if (threadIdx.x == 0 && outside != 0) atomicAdd(&counts[blockIdx.y].outside, outside);
  if (threadIdx.x == 0 && non_finite != 0) atomicAdd(&counts[blockIdx.y].non_finite, non_finite);
}

template <class Key>
__global__ void mark_first_points(SortedPoints<Key> sorted, const DeviceCloud* __restrict__ clouds,
                                  FirstPoints firsts) {
  const std::uint32_t at = blockIdx.x * kVoxelThreads + threadIdx.x;
  if (!sorted.starts_voxel(at)) return;
  const std::uint32_t point = sorted.ranked_place(clouds[sorted.layout.cloud(sorted.keys[at])], at);
  atomicOr(&firsts.bits[point / 32], 1U << point % 32);
}

/// One block. Until points are found to be over a cap, all those inside count as kept.
__global__ void place_clouds(const DeviceCloud* __restrict__ clouds, unsigned cloud_count, VoxelPlan plan,
                             FirstPoints firsts, CloudRows* places, std::uint32_t* row_count,
                             VoxelCounts* counts) {
  using Scan = cub::BlockScan<std::uint32_t, kVoxelThreads>;
  __shared__ Scan::TempStorage storage;
  std::uint32_t rows_before = 0;
  for (unsigned start = 0; start < cloud_count; start += kVoxelThreads) {
    const unsigned index = start + threadIdx.x;
    std::uint32_t first_rank = 0;
    std::uint32_t rows = 0;
    if (index < cloud_count) {
      const DeviceCloud& cloud = clouds[index];
      first_rank = firsts.rank(cloud.first_point);
      VoxelCounts& count = counts[index];
      count.points = cloud.count();
      count.kept = count.points - count.non_finite - count.outside;
      count.voxels = min(firsts.rank(cloud.first_point + cloud.work.capacity) - first_rank, plan.max_voxels);
      rows = plan.rows == VoxelRows::padded ? plan.max_voxels : count.voxels;
    }
    std::uint32_t first_row = 0;
    std::uint32_t total = 0;
    Scan(storage).ExclusiveSum(rows, first_row, total);
    if (index < cloud_count) places[index] = {first_rank, rows_before + first_row};
    rows_before += total;
    __syncthreads();
  }
  if (threadIdx.x == 0) *row_count = rows_before;
}

/// Moves `points` out of `kept`, with one atomic for the threads of a warp that share `counter`.
__device__ void count_dropped(std::int32_t* counter, std::int32_t* kept, int points) {
  const auto peers =
      cg::labeled_partition(cg::coalesced_threads(), reinterpret_cast<unsigned long long>(counter));
  const int total = cg::reduce(peers, points, cg::plus<int>());
  if (peers.thread_rank() == 0) {
    atomicAdd(counter, total);
    atomicSub(kept, total);
  }
}

template <class Key>
__global__ void describe_voxels(SortedPoints<Key> sorted, const DeviceCloud* __restrict__ clouds,
                                VoxelPlan plan, FirstPoints firsts, const CloudRows* __restrict__ places,
                                RowOutputs out) {
  const std::uint32_t at = blockIdx.x * kVoxelThreads + threadIdx.x;
  if (!sorted.starts_voxel(at)) return;
  const unsigned index = sorted.layout.cloud(sorted.keys[at]);
  const DeviceCloud& cloud = clouds[index];
  const std::uint32_t voxel = firsts.rank(sorted.ranked_place(cloud, at)) - places[index].first_rank;
  const int length = sorted.voxel_length(at);
  VoxelCounts& counts = out.counts[index];
  if (voxel >= static_cast<std::uint32_t>(plan.max_voxels)) {
    return count_dropped(&counts.over_max_voxels, &counts.kept, length);
  }
  if (length > plan.max_points)
    count_dropped(&counts.over_max_points, &counts.kept, length - plan.max_points);

  const std::size_t row = places[index].first_row + voxel;
  const Key key = sorted.layout.cell(sorted.keys[at]);
  const Cell cell = cell_of_key(cloud.work.grid, key);
  out.sources[row] = {at, index};
  out.num_points[row] = min(length, plan.max_points);
  write_coords(plan, index + cloud.work.number_offset, cloud.work.grid, cell,
               out.coords + row * plan.coord_columns());
}

/// Runs a CUB algorithm, which is called once to ask for scratch memory and once to use it.
template <class Algorithm>
void run_cub(Workspace& workspace, const char* action, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  check_cuda(algorithm(nullptr, bytes), action);
  check_cuda(algorithm(workspace.allocate<std::byte>(bytes), bytes), action);
}

struct BatchShape {
  unsigned clouds = 0;
  std::uint32_t points = 0;
  std::uint32_t largest_cloud = 0;
  int cell_bits = 0;
};

template <class Key>
SortedPoints<Key> sort_by_cell(const DeviceCloud* clouds, const BatchShape& shape, const VoxelPlan& plan,
                               VoxelCounts* counts, Workspace& workspace) {
  const KeyLayout<Key> layout{shape.cell_bits};
  if (shape.points == 0) return {layout, nullptr, nullptr, 0, plan.cell_rule};
  const std::size_t stride = round_up<std::size_t>(shape.points, 64);
  Key* key_memory = workspace.allocate<Key>(2 * stride);
  std::uint32_t* order_memory = workspace.allocate<std::uint32_t>(2 * stride);
  cub::DoubleBuffer<Key> keys(key_memory, key_memory + stride);
  cub::DoubleBuffer<std::uint32_t> order(order_memory, order_memory + stride);
  const dim3 grid(ceil_div<unsigned>(shape.largest_cloud, kVoxelThreads * kPointsPerThread), shape.clouds);
  const bool is_spconv = plan.cell_rule == CellRule::spconv;
  const auto kernel = is_spconv ? make_keys<Key, CellRule::spconv> : make_keys<Key, CellRule::torchsparse>;
  const int sorted_bits = shape.cell_bits + (is_spconv ? 0 : std::bit_width(shape.clouds - 1));
  kernel<<<grid, kVoxelThreads, 0, workspace.stream()>>>(clouds, plan, layout, key_memory, order_memory,
                                                         counts);
  run_cub(workspace, "sorting points", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, order, shape.points, 0, sorted_bits,
                                           workspace.stream());
  });
  return {layout, keys.Current(), order.Current(), shape.points, plan.cell_rule};
}

template <class Key>
void group(DeviceGroups& groups, const BatchShape& shape, const VoxelPlan& plan, const VoxelBuffers& out,
           Workspace& workspace) {
  const Stream stream = workspace.stream();
  const std::size_t words = shape.points / 32 + 1;
  const FirstPoints firsts{workspace.allocate_zeroed<std::uint32_t>(words),
                           workspace.allocate<std::uint32_t>(words)};
  const SortedPoints<Key> sorted =
      sort_by_cell<Key>(groups.clouds, shape, plan, out.counts.data(), workspace);
  const unsigned blocks = shape.points / kVoxelThreads + 1;
  mark_first_points<<<blocks, kVoxelThreads, 0, stream>>>(sorted, groups.clouds, firsts);
  run_cub(workspace, "numbering voxels", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(memory, bytes,
                                         thrust::make_transform_iterator(firsts.bits, CountBits{}),
                                         firsts.before_word, static_cast<int>(words), stream);
  });
  auto* places = workspace.allocate<CloudRows>(shape.clouds);
  auto* row_count = workspace.allocate<std::uint32_t>(1);
  place_clouds<<<1, kVoxelThreads, 0, stream>>>(groups.clouds, shape.clouds, plan, firsts, places, row_count,
                                                out.counts.data());
  if (plan.features == VoxelFeatures::dynamic) return;

  const RowOutputs rows =
      prepare_rows(workspace.allocate<RowSource>(groups.max_rows), groups.max_rows, plan, out, workspace);
  describe_voxels<<<blocks, kVoxelThreads, 0, stream>>>(sorted, groups.clouds, plan, firsts, places, rows);
  groups.order = sorted.order;
  groups.sources = rows.sources;
  groups.row_count = row_count;
}

}  // namespace

DeviceGroups group_by_sorting(std::span<const CloudWork> clouds, const VoxelPlan& plan,
                              const VoxelBuffers& out, Workspace& workspace) {
  DeviceGroups groups{};
  BatchShape shape{static_cast<unsigned>(clouds.size())};
  std::vector<DeviceCloud> numbered;
  for (const CloudWork& cloud : clouds) {
    numbered.push_back({cloud, shape.points});
    shape.points += cloud.capacity;
    shape.largest_cloud = std::max(shape.largest_cloud, cloud.capacity);
    shape.cell_bits = std::max<int>(shape.cell_bits, std::bit_width(cloud.grid.cell_count()));
    groups.max_rows += plan.max_rows(cloud.capacity);
  }
  groups.clouds = workspace.upload(numbered).data();
  workspace.zero(out.counts.data(), clouds.size() * sizeof(VoxelCounts));
  const bool narrow = shape.cell_bits < 32 && shape.cell_bits + std::bit_width(shape.clouds - 1) <= 32;
  (narrow ? group<std::uint32_t> : group<std::uint64_t>)(groups, shape, plan, out, workspace);
  check_launch("grouping points");
  return groups;
}

}  // namespace tensorprep
