#pragma once

// pycocotools' polygon rule, solved per image column instead of walked. Vertices lie on a grid five
// times finer than the pixels. Each crossing of a column's centre flips every pixel from a row down.

#include <algorithm>
#include <cstdint>

#include "kernels/mask/plan.hpp"

namespace tensorprep {

struct FinePoint {
  int x = 0;
  int y = 0;
};

/// The limit keeps any difference of two within an `int`. A NaN becomes the lower limit.
TENSORPREP_HOST_DEVICE inline int to_fine(double coordinate) {
  constexpr double kLimit = 1e9;
  const double fine = 5 * coordinate + 0.5;
  const double floored = fine > -kLimit ? fine : -kLimit;
  return static_cast<int>(floored < kLimit ? floored : kLimit);
}

/// The first column that is crossed right of fine x, or the first row flipped by a crossing at fine y.
TENSORPREP_HOST_DEVICE inline int pixel_after(int fine, int limit) {
  return std::min((std::max(fine, 0) + 2) / 5, limit);
}

struct Edge {
  FinePoint start;  ///< The lower end along the longer axis.
  int steps = 0;    ///< Along the longer axis; negative if that is y.
  double slope = 0;
  int first_column = 0;
  int end_column = 0;

  /// The other coordinate after `step` steps from `origin`. The sum must not be fused with the product.
  [[nodiscard]] TENSORPREP_HOST_DEVICE int walk(int origin, int step) const {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): pycocotools truncates, below zero too.
    return static_cast<int>(origin + slope * step + 0.5);
  }

  /// The row from which `column`, one of this edge's, flips; `height` if none does.
  [[nodiscard]] TENSORPREP_HOST_DEVICE int crossing_row(int column, int height) const {
    const int left = 5 * column + 2;
    if (steps > 0) {
      const int step = left - start.x + (slope < 0 ? 1 : 0);
      return pixel_after(walk(start.y, step), height);
    }
    // The last step on the starting side: estimated, then settled with the rule's own arithmetic.
    const auto on_starting_side = [&](int step) { return (walk(start.x, step) <= left) == (slope > 0); };
    const int last = -steps - 1;
    int step = static_cast<int>(std::clamp((left + 0.5 - start.x) / slope, 0.0, static_cast<double>(last)));
    while (step > 0 && !on_starting_side(step)) --step;
    while (step < last && on_starting_side(step + 1)) ++step;
    return pixel_after(start.y + step, height);
  }
};

/// The edge's columns are limited to [`first_column`, `end_column`); it may have none.
TENSORPREP_HOST_DEVICE inline Edge make_edge(FinePoint from, FinePoint to, int first_column, int end_column) {
  Edge edge;
  edge.first_column = std::max(first_column, pixel_after(std::min(from.x, to.x), end_column));
  edge.end_column = pixel_after(std::max(from.x, to.x), end_column);
  if (edge.first_column >= edge.end_column) return edge;
  const int width = to.x > from.x ? to.x - from.x : from.x - to.x;
  const int height = to.y > from.y ? to.y - from.y : from.y - to.y;
  const bool shallow = width >= height;
  const bool reversed = shallow ? from.x > to.x : from.y > to.y;
  edge.start = reversed ? to : from;
  const FinePoint end = reversed ? from : to;
  edge.steps = shallow ? width : -height;
  edge.slope =
      static_cast<double>(shallow ? end.y - edge.start.y : end.x - edge.start.x) / (shallow ? width : height);
  return edge;
}

/// Leaves vertices where they are.
struct ImageFrame {
  TENSORPREP_HOST_DEVICE FinePoint operator()(const double* vertex) const {
    return {to_fine(vertex[0]), to_fine(vertex[1])};
  }
};

}  // namespace tensorprep
