#pragma once

// The CPU back end's working memory: only the rows that one output row needs, so that it stays in cache.

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/image/plan.hpp"

namespace tensorprep {

using Planes = std::array<std::int32_t*, 3>;

/// Three planes of one row, one after another, each a whole number of aligned vectors long.
class PlaneRow {
 public:
  explicit PlaneRow(int width)
      : stride_(round_up(width, kTableColumnMultiple)), blocks_(3 * stride_ / kTableColumnMultiple) {}

  [[nodiscard]] int size() const { return static_cast<int>(3 * stride_); }

  Planes planes() {
    auto* values = reinterpret_cast<std::int32_t*>(blocks_.data());
    return {values, values + stride_, values + 2 * stride_};
  }

 private:
  struct alignas(64) Block {
    std::array<std::int32_t, kTableColumnMultiple> values;
  };

  std::size_t stride_;
  std::vector<Block> blocks_;
};

/// Holds any `capacity` consecutive source rows at once.
class RowCache {
 public:
  RowCache(int width, int capacity) : rows_(capacity, PlaneRow(width)), held_(capacity, -1) {}

  /// The row's place, and whether it is there already. If not, the caller fills it.
  std::pair<Planes, bool> find(int source_y) {
    const std::size_t slot = static_cast<unsigned>(source_y) % static_cast<unsigned>(rows_.size());
    return {rows_[slot].planes(), std::exchange(held_[slot], source_y) == source_y};
  }

 private:
  std::vector<PlaneRow> rows_;
  std::vector<int> held_;
};

}  // namespace tensorprep
