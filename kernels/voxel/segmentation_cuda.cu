// The finished voxels go into a hash table, in which each point looks up its cell. A second table counts the
// points of each voxel and label. Timing decides the buckets, and no result depends on them.

#include <bit>

#include "kernels/runtime/cuda_check.hpp"
#include "kernels/voxel/device_batch.cuh"
#include "kernels/voxel/segmentation.hpp"

namespace tensorprep {
namespace {

using Word = unsigned long long;

/// An open-addressed table of nonzero keys, each with a number. It begins as zeros.
struct KeyTable {
  int bits;
  Word* keys;
  std::uint32_t* values;

  KeyTable(std::size_t entries, Workspace& workspace)
      : bits(std::bit_width(entries + entries / 2 + 1)),
        keys(workspace.allocate_zeroed<Word>(std::size_t{1} << bits)),
        values(workspace.allocate_zeroed<std::uint32_t>(std::size_t{1} << bits)) {}

  /// The key's bucket, or the empty one that ends its search. `look` gives the key that a bucket holds.
  template <class Look>
  __device__ std::uint32_t& search(Word key, const Look& look) const {
    for (std::size_t bucket = key * 0x9e3779b97f4a7c15ULL >> (64 - bits);;
         bucket = (bucket + 1) % (std::size_t{1} << bits)) {
      if (const Word held = look(keys + bucket); held == 0 || held == key) return values[bucket];
    }
  }

  __device__ std::uint32_t& insert(Word key) const {
    return search(key, [&](Word* bucket) { return atomicCAS(bucket, 0, key); });
  }

  /// 0 if the key is not there.
  __device__ std::uint32_t find(Word key) const {
    return search(key, [](const Word* bucket) { return *bucket; });
  }
};

/// Turns a label into a number that is greater for a smaller label, and such a number back.
__device__ std::uint32_t flipped(std::uint32_t label) { return label ^ 0x7fffffffU; }

__device__ std::uint32_t own_index() { return blockIdx.x * kVoxelThreads + threadIdx.x; }

__global__ void insert_voxels(KeyTable rows, VoxelGrid grid, const std::int32_t* __restrict__ coords,
                              int coord_columns, std::uint32_t voxels) {
  const std::uint32_t row = own_index();
  if (row >= voxels) return;
  Cell cell;
  for (int axis = 0; axis < 3; ++axis)
    cell[axis] = coords[(std::size_t{row} + 1) * coord_columns - 1 - axis] - grid.first_cell[axis];
  rows.insert(cell_key(grid, cell) + 1) = row + 1;
}

/// A voxel's entry in `leaders` ends as the greatest count that any of its labels reached, above that label.
__global__ void look_up_points(KeyTable rows, DeviceCloud cloud, VoxelPlan plan, SegmentationWork work,
                               KeyTable votes, Word* leaders) {
  const std::uint32_t point = own_index();
  if (point >= cloud.count()) return;
  const VoxelGrid& grid = cloud.work.grid;
  const Cell cell = cell_by_rule(plan, grid, cloud.work.points + std::size_t{point} * plan.point_values);
  const std::uint32_t found = cell[0] < 0 ? 0 : rows.find(cell_key(grid, cell) + 1);
  if (found == 0) return;
  const std::uint32_t number = work.read_number(point);
  if (work.point_index != nullptr) work.point_index[number] = found - 1;
  if (work.labels == nullptr) return;
  const std::uint32_t label = flipped(work.labels[number]);
  const Word count = atomicAdd(&votes.insert(Word{found} << 32 | label), 1) + 1;
  atomicMax(leaders + found - 1, count << 32 | label);
}

__global__ void write_labels(const Word* __restrict__ leaders, std::uint32_t voxels,
                             std::int32_t* __restrict__ labels) {
  if (const std::uint32_t row = own_index(); row < voxels) labels[row] = flipped(leaders[row]);
}

unsigned blocks_for(std::uint32_t items) { return ceil_div<unsigned>(items, kVoxelThreads); }

}  // namespace

void segment_cuda(const CloudWork& cloud, const VoxelPlan& plan, std::span<const std::int32_t> coords,
                  const SegmentationWork& work, Workspace& workspace) {
  const Stream stream = workspace.stream();
  if (work.point_index != nullptr)
    check_cuda(cudaMemsetAsync(work.point_index, 0xff, work.read_points * sizeof(std::int64_t), stream),
               "clearing memory");
  const auto voxels = static_cast<std::uint32_t>(coords.size() / plan.coord_columns());
  if (voxels == 0) return;
  const bool has_labels = work.labels != nullptr;
  const KeyTable rows(voxels, workspace);
  const KeyTable votes = has_labels ? KeyTable(cloud.capacity, workspace) : rows;
  Word* const leaders = workspace.allocate_zeroed<Word>(has_labels ? voxels : 0);
  insert_voxels<<<blocks_for(voxels), kVoxelThreads, 0, stream>>>(rows, cloud.grid, coords.data(),
                                                                  plan.coord_columns(), voxels);
  look_up_points<<<blocks_for(cloud.capacity), kVoxelThreads, 0, stream>>>(rows, {cloud, 0}, plan, work,
                                                                           votes, leaders);
  if (has_labels)
    write_labels<<<blocks_for(voxels), kVoxelThreads, 0, stream>>>(leaders, voxels, work.voxel_labels);
  check_launch("finding the points' voxels");
}

}  // namespace tensorprep
