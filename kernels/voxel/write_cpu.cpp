#include <algorithm>

#include "kernels/voxel/voxelize.hpp"

namespace tensorprep {
namespace {

/// Fills zeroed rows. `kValues` is the plan's `point_values` where that is common enough to unroll, else 0.
template <class Element, int kValues>
class RowWriter {
 public:
  RowWriter(const CloudWork& cloud, const VoxelPlan& plan) : cloud_(cloud), plan_(plan) {}

  void copy_point(std::uint32_t index, Element* out) const {
    for (int column = 0; column < values(); ++column)
      out[column] = stored_value<Element>(point(index)[column]);
  }

  void write_voxel(const Cell& cell, std::span<const std::uint32_t> order, Element* out) const {
    if (plan_.features == VoxelFeatures::mean) {
      for (int column = 0; column < values(); ++column)
        out[column] = stored_value<Element>(mean(order, column));
    } else if (plan_.is_pillar()) {
      write_pillar(cell, order, out);
    } else {
      for (std::size_t slot = 0; slot < order.size(); ++slot) copy_point(order[slot], out + slot * values());
    }
  }

 private:
  [[nodiscard]] int values() const { return kValues != 0 ? kValues : plan_.point_values; }
  [[nodiscard]] const float* point(std::size_t index) const { return cloud_.points + index * values(); }
  [[nodiscard]] float mean(std::span<const std::uint32_t> order, int column) const {
    return column_mean(cloud_.points, values(), order.data(), static_cast<int>(order.size()), column);
  }

  void write_pillar(const Cell& cell, std::span<const std::uint32_t> order, Element* out) const {
    std::array<float, 6> anchors{};
    for (int axis = 0; axis < 3; ++axis) {
      anchors[axis] = mean(order, axis);
      anchors[3 + axis] = cell_centre(cloud_.grid, cell[axis], axis);
    }
    for (const std::uint32_t index : order) {
      for (int column = 0; column < values() + 6; ++column) {
        *out++ = stored_value<Element>(pillar_value(plan_, point(index), anchors.data(), column));
      }
    }
  }

  const CloudWork& cloud_;
  VoxelPlan plan_;
};

template <class Element, int kValues>
void write_rows(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan, int index,
                std::size_t first_row, const VoxelBuffers& out) {
  const RowWriter<Element, kValues> writer(cloud, plan);
  const std::size_t rows = plan.rows_of(groups.counts);
  const std::size_t row_values = plan.row_bytes() / sizeof(Element);
  const std::size_t coord_columns = plan.coord_columns();
  Element* values = reinterpret_cast<Element*>(out.voxels.data()) + first_row * row_values;
  std::int32_t* coords = out.coords.data() + first_row * coord_columns;

  if (plan.features == VoxelFeatures::dynamic) {
    for (std::size_t row = 0; row < rows; ++row) {
      writer.copy_point(row, values + row * row_values);
      write_coords(plan, index, cell_of(cloud.grid, cloud.points + row * row_values),
                   coords + row * coord_columns);
    }
    return;
  }
  // Rows are cleared a cache's worth at a time, just ahead of being filled.
  const std::size_t rows_per_clear = std::max<std::size_t>(1, (std::size_t{16} << 10) / plan.row_bytes());
  std::int32_t* num_points = out.num_points.data() + first_row;
  const std::size_t voxels = groups.cells.size();
  for (std::size_t start = 0; start < rows; start += rows_per_clear) {
    const std::size_t end = std::min(rows, start + rows_per_clear);
    std::fill(values + start * row_values, values + end * row_values, Element{});
    for (std::size_t row = start; row < std::min(end, voxels); ++row) {
      const auto order =
          std::span(groups.order).subspan(groups.starts[row], groups.starts[row + 1] - groups.starts[row]);
      writer.write_voxel(groups.cells[row], order, values + row * row_values);
      write_coords(plan, index, groups.cells[row], coords + row * coord_columns);
      num_points[row] = static_cast<std::int32_t>(order.size());
    }
  }
  std::fill(coords + voxels * coord_columns, coords + rows * coord_columns, 0);
  std::fill(num_points + voxels, num_points + rows, 0);
}

}  // namespace

void write_voxels_cpu(const CloudWork& cloud, const VoxelGroups& groups, const VoxelPlan& plan, int index,
                      std::size_t first_row, const VoxelBuffers& out) {
  auto* write = write_rows<std::uint32_t, 0>;
  if (plan.point_values == 4) write = write_rows<std::uint32_t, 4>;
  if (plan.point_values == 5) write = write_rows<std::uint32_t, 5>;
  if (plan.dtype == DType::f16) write = write_rows<std::uint16_t, 0>;
  write(cloud, groups, plan, index, first_row, out);
  out.counts[index] = groups.counts;
}

}  // namespace tensorprep
