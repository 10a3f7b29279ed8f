#include "lib/inspect/row_order.hpp"

#include <algorithm>
#include <compare>
#include <numeric>

namespace tensorprep {
namespace {

struct Table {
  ResultArray* array;
  Array loaded;
  std::size_t row_bytes;
};

std::weak_ordering compare_rows(const Table& table, std::size_t first, std::size_t second) {
  const Element element = table.loaded.info.element;
  const auto value = [&](std::size_t row, std::size_t at) {
    return value_at(table.loaded.data.data() + row * table.row_bytes + at, element);
  };
  for (std::size_t at = 0; at < table.row_bytes; at += info_of(element).bytes) {
    if (const std::weak_ordering order = std::weak_order(value(first, at), value(second, at));
        std::is_neq(order))
      return order;
  }
  return std::weak_ordering::equivalent;
}

}  // namespace

void sort_rows(std::span<ResultArray> arrays) {
  const ResultArray* coords = find_array(arrays, "coords");
  const ArrayInfo lead = (coords == nullptr ? arrays.front() : *coords).info;
  if (lead.shape.empty() || lead.count() == 0) return;
  // Padded voxels have an axis of clouds first, and each cloud is sorted by itself.
  const Shape row_axes(lead.shape.begin(),
                       lead.shape.begin() + (coords != nullptr && lead.shape.size() == 3 ? 2 : 1));
  std::vector<std::size_t> order(ArrayInfo{.shape = row_axes}.count());
  std::vector<Table> tables;
  for (ResultArray& array : arrays) {
    const Shape& shape = array.info.shape;
    if (array.info.name == "point_index")
      continue;  // Its rows are points, even where there are as many voxels.
    if (shape.size() < row_axes.size() || !std::equal(row_axes.begin(), row_axes.end(), shape.begin()))
      continue;
    tables.insert(&array == coords ? tables.begin() : tables.end(),
                  {&array, array.load(), array.info.bytes() / order.size()});
  }
  std::iota(order.begin(), order.end(), 0);
  for (auto cloud = order.begin(); cloud != order.end(); cloud += row_axes.back()) {
    std::sort(cloud, cloud + row_axes.back(), [&](std::size_t first, std::size_t second) {
      for (const Table& table : tables) {
        if (const std::weak_ordering found = compare_rows(table, first, second); std::is_neq(found))
          return std::is_lt(found);
      }
      return false;
    });
  }
  for (const Table& table : tables) {
    const Array sorted = allocate_array(table.loaded.info);
    for (std::size_t row = 0; row < order.size(); ++row)
      std::copy_n(table.loaded.data.data() + order[row] * table.row_bytes, table.row_bytes,
                  sorted.data.data() + row * table.row_bytes);
    table.array->open = held_in_memory(sorted).open;
  }
}

}  // namespace tensorprep
