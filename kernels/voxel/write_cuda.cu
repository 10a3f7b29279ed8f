// Every output value is written once, zeros included, by consecutive threads.

#include <algorithm>

#include "kernels/runtime/cuda_check.hpp"
#include "kernels/voxel/device_batch.cuh"

namespace tensorprep {
namespace {

/// Only the GPU knows how many rows there are, so grids are capped and their blocks loop.
constexpr std::size_t kMaxBlocks = 8192;
constexpr int kSlotsPerThread = 4;
constexpr int kTileSlots = kVoxelThreads * kSlotsPerThread;

unsigned blocks_for(std::size_t items, std::size_t per_block) {
  return std::min(ceil_div(items, per_block), kMaxBlocks);
}

struct Rows {
  DeviceGroups groups;
  VoxelPlan plan;
  const std::int32_t* num_points;

  __device__ float mean(std::size_t row, int column) const {
    const RowSource source = groups.sources[row];
    const float* values = groups.clouds[source.cloud].work.points + column;
    const int count = num_points[row];
    float sum = 0;
    for (int slot = 0; slot < count; ++slot)
      sum += values[std::size_t{groups.order[source.start + slot]} * plan.point_values];
    return mean_of(sum, count);
  }

  /// The point in a slot, or null if the slot is empty.
  __device__ const float* point(std::size_t row, int slot) const {
    if (slot >= __ldg(num_points + row)) return nullptr;
    const RowSource source = groups.sources[row];
    const std::size_t index = __ldg(groups.order + source.start + slot);
    return groups.clouds[source.cloud].work.points + index * plan.point_values;
  }
};

template <class Visit>
__device__ void for_each_index(std::size_t count, const Visit& visit) {
  const std::size_t threads = static_cast<std::size_t>(gridDim.x) * kVoxelThreads;
  for (std::size_t at = blockIdx.x * kVoxelThreads + threadIdx.x; at < count; at += threads) visit(at);
}

template <class Element>
__global__ void write_means(Rows rows, Element* __restrict__ out) {
  const int columns = rows.plan.point_values;
  for_each_index(static_cast<std::size_t>(*rows.groups.row_count) * columns, [&](std::size_t at) {
    const std::size_t row = at / columns;
    out[at] = rows.num_points[row] == 0 ? Element{} : stored_value<Element>(rows.mean(row, at % columns));
  });
}

__global__ void find_anchors(Rows rows, const std::int32_t* __restrict__ coords,
                             float* __restrict__ anchors) {
  for_each_index(static_cast<std::size_t>(*rows.groups.row_count) * 3, [&](std::size_t at) {
    const std::size_t row = at / 3;
    const int axis = at % 3;
    if (rows.num_points[row] == 0) return;
    const VoxelGrid& grid = rows.groups.clouds[rows.groups.sources[row].cloud].work.grid;
    anchors[row * kAnchors + axis] = rows.mean(row, axis);
    anchors[row * kAnchors + 3 + axis] =
        cell_centre(grid, coords[(row + 1) * rows.plan.coord_columns() - 1 - axis], axis);
  });
}

/// Calls `visit(first_slot, slots, points, rows)` for each tile of slots that this block owns. Entry k of
/// `points` and `rows` describes slot `k * kVoxelThreads + threadIdx.x` of the tile.
template <class Visit>
__device__ void for_each_tile(const Rows& rows, const Visit& visit) {
  const unsigned per_row = rows.plan.slots();
  const std::size_t total = static_cast<std::size_t>(*rows.groups.row_count) * per_row;
  for (std::size_t first = std::size_t{blockIdx.x} * kTileSlots; first < total;
       first += std::size_t{gridDim.x} * kTileSlots) {
    const unsigned slots = min(total - first, std::size_t{kTileSlots});
    const std::size_t first_row = first / per_row;
    const unsigned skipped = first - first_row * per_row;
    const float* points[kSlotsPerThread];
    std::uint32_t row_of[kSlotsPerThread];
#pragma unroll
    for (int step = 0; step < kSlotsPerThread; ++step) {
      const unsigned at = step * kVoxelThreads + threadIdx.x;
      row_of[step] = first_row + (skipped + at) / per_row;
      points[step] = at < slots ? rows.point(row_of[step], (skipped + at) % per_row) : nullptr;
    }
    visit(first, slots, points, row_of);
  }
}

/// Raw f32 points of four values: a slot is one 16-byte vector.
__global__ void write_raw_vectors(Rows rows, float4* __restrict__ out) {
  for_each_tile(rows, [&](std::size_t first, unsigned slots, const auto& points, const auto&) {
    float4 values[kSlotsPerThread];
#pragma unroll
    for (int step = 0; step < kSlotsPerThread; ++step) {
      values[step] =
          points[step] == nullptr ? float4{} : __ldg(reinterpret_cast<const float4*>(points[step]));
    }
#pragma unroll
    for (int step = 0; step < kSlotsPerThread; ++step) {
      const unsigned at = step * kVoxelThreads + threadIdx.x;
      if (at < slots) out[first + at] = values[step];
    }
  });
}

constexpr unsigned kPackValues = 4;

template <class Element>
struct alignas(kPackValues * sizeof(Element)) Pack {
  Element values[kPackValues];
};

/// Other raw points: a thread has the loads of several consecutive values in flight, and stores them at once.
template <class Element>
__global__ void write_raw_packs(Rows rows, Element* __restrict__ out) {
  __shared__ const float* tile_points[kTileSlots];
  const unsigned columns = rows.plan.point_values;
  for_each_tile(rows, [&](std::size_t first, unsigned slots, const auto& points, const auto&) {
#pragma unroll
    for (int step = 0; step < kSlotsPerThread; ++step)
      tile_points[step * kVoxelThreads + threadIdx.x] = points[step];
    __syncthreads();
    Element* const tile = out + first * columns;
    const unsigned values = slots * columns;
    // A whole tile is whole packs, so a pack can only overhang into the null slots after the last row.
    for (unsigned at = threadIdx.x * kPackValues; at < values; at += kVoxelThreads * kPackValues) {
      const unsigned slot = at / columns;
      const unsigned column = at % columns;
      // A point has at least three values, so a pack spans at most two slots.
      const float* const point = tile_points[slot];
      const float* const next = column + kPackValues > columns ? tile_points[slot + 1] : nullptr;
      float loaded[kPackValues];
#pragma unroll
      for (unsigned step = 0; step < kPackValues; ++step) {
        const bool wraps = column + step >= columns;
        const float* const source = wraps ? next : point;
        loaded[step] = source == nullptr ? 0 : __ldg(source + (column + step - (wraps ? columns : 0)));
      }
      Pack<Element> pack;
#pragma unroll
      for (unsigned step = 0; step < kPackValues; ++step)
        pack.values[step] = stored_value<Element>(loaded[step]);
      if (at + kPackValues <= values) {
        reinterpret_cast<Pack<Element>*>(tile)[at / kPackValues] = pack;
      } else {
#pragma unroll
        for (unsigned step = 0; step < kPackValues; ++step) {
          if (at + step < values) tile[at + step] = pack.values[step];
        }
      }
    }
    __syncthreads();
  });
}

/// Any other shape: threads find a tile's points, then share its values. `anchors` is null for raw points.
template <class Element>
__global__ void write_slots(Rows rows, const float* __restrict__ anchors, Element* __restrict__ out) {
  __shared__ const float* tile_points[kTileSlots];
  __shared__ std::uint32_t tile_rows[kTileSlots];
  const unsigned columns = rows.plan.columns();
  const unsigned slot_step = kVoxelThreads / columns;
  const unsigned column_step = kVoxelThreads % columns;
  for_each_tile(rows, [&](std::size_t first, unsigned slots, const auto& points, const auto& row_of) {
#pragma unroll
    for (int step = 0; step < kSlotsPerThread; ++step) {
      tile_points[step * kVoxelThreads + threadIdx.x] = points[step];
      tile_rows[step * kVoxelThreads + threadIdx.x] = row_of[step];
    }
    __syncthreads();
    Element* next = out + first * columns + threadIdx.x;
    unsigned column = threadIdx.x % columns;
    for (unsigned slot = threadIdx.x / columns; slot < slots; next += kVoxelThreads) {
      float value = 0;
      if (const float* point = tile_points[slot]) {
        value = anchors == nullptr ? __ldg(point + column)
                                   : pillar_value(rows.plan, point,
                                                  anchors + std::size_t{tile_rows[slot]} * kAnchors, column);
      }
      *next = stored_value<Element>(value);
      column += column_step;
      slot += slot_step + (column >= columns ? 1 : 0);
      column -= column >= columns ? columns : 0;
    }
    __syncthreads();
  });
}

/// Rows past a cloud's count on the device are zeros, outside the grid.
template <class Element>
__global__ void write_dynamic(const DeviceCloud* __restrict__ clouds, VoxelPlan plan,
                              Element* __restrict__ out, std::int32_t* __restrict__ coords) {
  const DeviceCloud& cloud = clouds[blockIdx.y];
  const std::size_t count = cloud.count();
  const std::size_t columns = plan.point_values;
  for_each_index(cloud.work.capacity * columns, [&](std::size_t at) {
    out[cloud.first_point * columns + at] =
        stored_value<Element>(at < count * columns ? cloud.work.points[at] : 0);
  });
  for_each_index(cloud.work.capacity, [&](std::size_t at) {
    const Cell cell =
        at < count ? cell_of(cloud.work.grid, cloud.work.points + at * columns) : Cell{kOutside, 0, 0};
    write_coords(plan, blockIdx.y + cloud.work.number_offset, cloud.work.grid, cell,
                 coords + (cloud.first_point + at) * plan.coord_columns());
  });
}

bool slots_are_vectors(std::span<const CloudWork> clouds, const VoxelPlan& plan, const void* out) {
  const auto aligned = [](const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % sizeof(float4) == 0;
  };
  return !plan.is_pillar() && plan.dtype == DType::f32 && plan.point_values == 4 && aligned(out) &&
         std::all_of(clouds.begin(), clouds.end(),
                     [&](const CloudWork& cloud) { return aligned(cloud.points); });
}

template <class Element>
void write(std::span<const CloudWork> clouds, const Rows& rows, const VoxelBuffers& buffers,
           Workspace& workspace) {
  const VoxelPlan& plan = rows.plan;
  const Stream stream = workspace.stream();
  const std::size_t max_rows = rows.groups.max_rows;
  auto* out = reinterpret_cast<Element*>(buffers.voxels.data());
  const unsigned tiles = blocks_for(max_rows * plan.slots(), kTileSlots);
  if (plan.features == VoxelFeatures::dynamic) {
    const dim3 grid(blocks_for(max_rows, kVoxelThreads * clouds.size()), clouds.size());
    write_dynamic<<<grid, kVoxelThreads, 0, stream>>>(rows.groups.clouds, plan, out, buffers.coords.data());
  } else if (plan.features == VoxelFeatures::mean) {
    write_means<<<blocks_for(max_rows * plan.point_values, kVoxelThreads), kVoxelThreads, 0, stream>>>(rows,
                                                                                                       out);
  } else if (slots_are_vectors(clouds, plan, out)) {
    write_raw_vectors<<<tiles, kVoxelThreads, 0, stream>>>(rows, reinterpret_cast<float4*>(out));
  } else if (!plan.is_pillar() && reinterpret_cast<std::uintptr_t>(out) % sizeof(Pack<Element>) == 0) {
    write_raw_packs<<<tiles, kVoxelThreads, 0, stream>>>(rows, out);
  } else {
    float* anchors = plan.is_pillar() ? workspace.allocate<float>(max_rows * kAnchors) : nullptr;
    if (plan.is_pillar()) {
      find_anchors<<<blocks_for(max_rows * 3, kVoxelThreads), kVoxelThreads, 0, stream>>>(
          rows, buffers.coords.data(), anchors);
    }
    write_slots<<<tiles, kVoxelThreads, 0, stream>>>(rows, anchors, out);
  }
  check_launch("writing voxels");
}

void write_groups(std::span<const CloudWork> clouds, const DeviceGroups& groups, const VoxelPlan& plan,
                  const VoxelBuffers& out, Workspace& workspace) {
  if (groups.max_rows == 0) return;
  const Rows rows{groups, plan, out.num_points.data()};
  (plan.dtype == DType::f16 ? write<std::uint16_t> : write<std::uint32_t>)(clouds, rows, out, workspace);
}

}  // namespace

void voxelize_cuda(std::span<const CloudWork> clouds, const VoxelPlan& plan, const VoxelBuffers& out,
                   Workspace& workspace) {
  if (clouds.empty()) return;
  // Hashing takes fewer launches, which are most of a small cloud's time. Sorting is faster for many points.
  const DeviceGroups groups = clouds.size() == 1 && plan.cell_rule == CellRule::spconv && can_hash(clouds[0])
                                  ? group_by_hashing(clouds[0], plan, out, workspace)
                                  : group_by_sorting(clouds, plan, out, workspace);
  write_groups(clouds, groups, plan, out, workspace);
}

void voxelize_sweeps_cuda(std::span<const SweepWork> sweeps, const MergePlan& merge_plan,
                          const VoxelGrid& grid, const VoxelPlan& plan, const VoxelBuffers& out,
                          Workspace& workspace) {
  CloudWork cloud{nullptr, static_cast<std::uint32_t>(points_of(sweeps)), nullptr, grid};
  // Under `dynamic` the points themselves are the result, so they may have no gaps.
  if (sweeps.size() > kSweepsPerLaunch || plan.features == VoxelFeatures::dynamic || !can_hash(cloud)) {
    cloud = merge_sweeps_cuda(sweeps, merge_plan, nullptr, workspace);
    cloud.grid = grid;
    return voxelize_cuda({&cloud, 1}, plan, out, workspace);
  }
  const SweepTable table(sweeps, merge_plan);
  write_groups({&cloud, 1}, group_by_hashing(cloud, plan, out, workspace, &table), plan, out, workspace);
}

}  // namespace tensorprep
