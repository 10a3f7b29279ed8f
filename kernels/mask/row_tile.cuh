#pragma once

// A tile under Pillow's or OpenCV's rule. These work row by row, so while a warp draws, a lane holds a row
// and a bit a column. The result is transposed into the form that tile.cuh gives.

#include "kernels/mask/pixel_ring.hpp"
#include "kernels/mask/tile.cuh"

namespace tensorprep {

/// Draws into one row of a tile.
struct TilePen {
  int left;
  unsigned bits = 0;
  unsigned flipped = 0;

  __device__ unsigned from_column(int column) const {
    return __funnelshift_lc(0, kAllLanes, max(column, left) - left);
  }
  __device__ void flip(int column) { flipped ^= from_column(column); }
  __device__ void set(int column) { set(column, column + 1); }
  __device__ void set(int begin, int end) { bits |= from_column(begin) & ~from_column(end); }
};

/// Lanes test an edge each; then all lanes draw each edge that reaches the tile's rows. `edge_at(ring, index,
/// first_vertex)` gives the rule's edge.
template <class EdgeAt>
__device__ unsigned row_rule_bits(const Tile& tile, const ShapesView& shapes, std::uint32_t object,
                                  const EdgeAt& edge_at) {
  const int y = tile.top + lane_index();
  TilePen pen{tile.left};
  const IndexRange rings = shapes.rings(object);
  for (std::uint32_t number = rings.begin; number < rings.end; ++number) {
    const IndexRange vertices = shapes.vertices(number);
    const PixelRing ring(shapes, vertices);
    for (std::size_t first = 0; first < ring.size(); first += kTileSide) {
      const std::size_t own = first + lane_index();
      const bool reaches = own < ring.size() && max(ring.from(own).y, ring.to(own).y) >= tile.top &&
                           min(ring.from(own).y, ring.to(own).y) < tile.top + kTileSide;
      for (unsigned pending = __ballot_sync(kAllLanes, reaches); pending != 0; pending &= pending - 1) {
        const auto edge = edge_at(ring, first + __ffs(pending) - 1, vertices.begin);
        if (y >= edge.top && y <= edge.bottom) edge.draw_row(y, pen);
      }
    }
    pen = {tile.left, pen.bits | pen.flipped};
  }
  unsigned bits = 0;
  for (int column = 0; column < kTileSide; ++column) {
    const unsigned rows = __ballot_sync(kAllLanes, pen.bits >> column & 1);
    if (column == lane_index()) bits = rows;
  }
  return bits & tile.pixels();
}

}  // namespace tensorprep
