#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/voxel/voxelize.hpp"

namespace tensorprep {
namespace {

/// `kValues` is the plan's `point_values` where that is common enough to unroll, else 0.
template <class Element, int kValues>
class RowWriter {
 public:
  RowWriter(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan, Element* out)
      : cloud_(cloud),
        groups_(groups),
        plan_(plan),
        row_values_(plan.row_bytes() / sizeof(Element)),
        out_(out) {}

  /// Returns how many rows it filled.
  [[nodiscard]] std::size_t write() const {
    const auto store = [](float value) { return stored_value<Element>(value); };
    if (plan_.features == VoxelFeatures::dynamic) {
      std::transform(point(0), point(cloud_.capacity), out_, store);
      return cloud_.capacity;
    }
    if (plan_.features == VoxelFeatures::mean) {
      write_means();
    } else if (plan_.features == VoxelFeatures::first) {
      for (const KeptPoint& kept : groups_.kept) {
        if (kept.slot == 0)
          std::transform(point(kept.point), point(kept.point + 1), out_ + kept.voxel * values(), store);
      }
    } else if (plan_.is_pillar()) {
      write_pillars();
    } else {
      fill_slots(values(), [&](const KeptPoint& kept, Element* slot) {
        if constexpr (sizeof(Element) == sizeof(float)) {
          std::memcpy(slot, point(kept.point), values() * sizeof(float));
        } else {
          std::transform(point(kept.point), point(kept.point + 1), slot, store);
        }
      });
    }
    return groups_.voxels.size();
  }

 private:
  [[nodiscard]] std::size_t values() const { return kValues != 0 ? kValues : plan_.point_values; }
  [[nodiscard]] const float* point(std::size_t index) const { return cloud_.points + index * values(); }

  /// Gives `sums` the first `columns` means of each voxel, `stride` apart. File order is each voxel's own
  /// order.
  void find_means(std::size_t columns, std::size_t stride, std::span<float> sums) const {
    std::ranges::fill(sums, 0);
    for (const KeptPoint& kept : groups_.kept) {
      for (std::size_t column = 0; column < columns; ++column)
        sums[kept.voxel * stride + column] += point(kept.point)[column];
    }
    for (std::size_t voxel = 0; voxel < groups_.voxels.size(); ++voxel) {
      for (float& sum : sums.subspan(voxel * stride, columns))
        sum = mean_of(sum, groups_.voxels[voxel].points);
    }
  }

  void write_means() const {
    const std::size_t count = groups_.voxels.size() * values();
    // f32 is summed where it will stay, since a survey tile has gigabytes of it.
    if constexpr (sizeof(Element) == sizeof(float)) {
      find_means(values(), values(), {reinterpret_cast<float*>(out_), count});
    } else {
      std::vector<float> means(count);
      find_means(values(), values(), means);
      std::ranges::transform(means, out_, stored_value<Element>);
    }
  }

  void write_pillars() const {
    std::vector<float> anchors(groups_.voxels.size() * kAnchors);
    find_means(3, kAnchors, anchors);
    for (std::size_t voxel = 0; voxel < groups_.voxels.size(); ++voxel) {
      for (int axis = 0; axis < 3; ++axis)
        anchors[voxel * kAnchors + 3 + axis] =
            cell_centre(cloud_.grid, groups_.voxels[voxel].cell[axis], axis);
    }
    const int columns = plan_.columns();
    fill_slots(columns, [&](const KeptPoint& kept, Element* slot) {
      const float* own = &anchors[std::size_t{kept.voxel} * kAnchors];
      for (int column = 0; column < columns; ++column)
        slot[column] = stored_value<Element>(pillar_value(plan_, point(kept.point), own, column));
    });
  }

  /// Voxels appear in order, so their rows are cleared a cache's worth at a time, just ahead of being filled.
  template <class Fill>
  void fill_slots(std::size_t columns, const Fill& fill) const {
    const std::size_t rows_per_clear = ceil_div(std::size_t{16} << 10, plan_.row_bytes());
    std::size_t cleared = 0;
    for (const KeptPoint& kept : groups_.kept) {
      // A piece's points are scattered over the cloud, which the pieces before it have pushed out of the
      // cache.
      constexpr std::ptrdiff_t kPrefetchDistance = 64;
      __builtin_prefetch(point((&kept + std::min(kPrefetchDistance, &groups_.kept.back() - &kept))->point));
      if (kept.voxel == cleared) {
        cleared = std::min(cleared + rows_per_clear, groups_.voxels.size());
        std::fill(out_ + kept.voxel * row_values_, out_ + cleared * row_values_, Element{});
      }
      fill(kept, out_ + kept.voxel * row_values_ + kept.slot * columns);
    }
  }

  const CloudWork& cloud_;
  const VoxelGroups& groups_;
  VoxelPlan plan_;
  std::size_t row_values_;
  Element* out_;
};

template <class Element, int kValues>
std::size_t write_values(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan,
                         std::byte* out) {
  return RowWriter<Element, kValues>(cloud, groups, plan, reinterpret_cast<Element*>(out)).write();
}

/// Rows past the voxels are zeros.
void write_rows(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan, std::size_t rows,
                std::byte* out) {
  auto* write = write_values<std::uint32_t, 0>;
  if (plan.point_values == 4) write = write_values<std::uint32_t, 4>;
  if (plan.point_values == 5) write = write_values<std::uint32_t, 5>;
  if (plan.dtype == DType::f16) write = write_values<std::uint16_t, 0>;
  const std::size_t filled = write(cloud, groups, plan, out);
  std::fill(out + filled * plan.row_bytes(), out + rows * plan.row_bytes(), std::byte{});
}

}  // namespace

void write_voxels_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan, int index,
                      std::size_t first_row, const VoxelBuffers& out) {
  write_rows(cloud, groups, plan, plan.rows_of(groups.counts),
             out.voxels.data() + first_row * plan.row_bytes());
  write_voxel_indices_cpu(cloud, groups, plan, index, first_row, out);
}

void stream_voxel_values_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan,
                             const PieceSink& take) {
  const std::size_t rows = plan.rows_of(groups.counts);
  const std::size_t piece_rows = std::bit_floor(std::max<std::size_t>(kPieceBytes / plan.row_bytes(), 1));
  const int shift = std::countr_zero(piece_rows);

  // Points are sorted to their pieces, and keep their order within each.
  std::vector<std::uint32_t> ends(ceil_div(rows, piece_rows));
  for (std::size_t voxel = 0; voxel < groups.voxels.size(); ++voxel)
    ends[voxel >> shift] += groups.voxels[voxel].points;
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  constexpr std::size_t kSortPrefetchDistance = 32;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): left uninitialised.
  const auto sorted = std::make_unique_for_overwrite<KeptPoint[]>(groups.kept.size() + kSortPrefetchDistance);
  for (const KeptPoint& kept : groups.kept) {
    KeptPoint* const place = &sorted[ends[kept.voxel >> shift]++];
    __builtin_prefetch(place + kSortPrefetchDistance, 1);
    *place = {kept.point, static_cast<std::uint32_t>(kept.voxel & (piece_rows - 1)), kept.slot};
  }

  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const auto values = std::make_unique_for_overwrite<std::byte[]>(piece_rows * plan.row_bytes());
  std::span<FoundVoxel> voxels = groups.voxels;
  for (std::size_t piece = 0; piece < ends.size(); ++piece) {
    const VoxelGroups part{{},
                           voxels.first(std::min(piece_rows, voxels.size())),
                           {sorted.get() + (piece == 0 ? 0 : ends[piece - 1]), sorted.get() + ends[piece]}};
    const std::size_t count = std::min(piece_rows, rows - piece * piece_rows);
    write_rows(cloud, part, plan, count, values.get());
    take({reinterpret_cast<const char*>(values.get()), count * plan.row_bytes()});
    voxels = voxels.subspan(part.voxels.size());
  }
}

void write_voxel_indices_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan,
                             int index, std::size_t first_row, const VoxelBuffers& out) {
  const std::size_t filled = groups.voxels.size();
  const std::size_t rows = plan.rows_of(groups.counts);
  out.counts[index] = groups.counts;

  const std::size_t coord_columns = plan.coord_columns();
  std::int32_t* coords = out.coords.data() + first_row * coord_columns;
  if (plan.features == VoxelFeatures::dynamic) {
    for (std::size_t row = 0; row < rows; ++row) {
      write_coords(plan, index, cloud.grid, cell_of(cloud.grid, cloud.points + row * plan.point_values),
                   coords + row * coord_columns);
    }
    return;
  }
  // Without these copies, each store would make the compiler read them again.
  const VoxelPlan unaliased = plan;
  const VoxelGrid grid = cloud.grid;
  std::int32_t* num_points = out.num_points.data() + first_row;
  for (std::size_t row = 0; row < filled; ++row) {
    write_coords(unaliased, index, grid, groups.voxels[row].cell, coords + row * coord_columns);
    num_points[row] = groups.voxels[row].points;
  }
  std::fill(coords + filled * coord_columns, coords + rows * coord_columns, 0);
  std::fill(num_points + filled, num_points + rows, 0);
}

}  // namespace tensorprep
