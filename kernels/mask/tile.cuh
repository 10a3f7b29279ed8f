#pragma once

// A warp draws a tile of 32 by 32 pixels in registers: a lane holds a column, a bit a row. There is no
// bitmap, so nothing limits the size of a mask or the length of a ring.

#include "kernels/mask/box_frame.hpp"
#include "kernels/runtime/warp.cuh"

namespace tensorprep {

constexpr int kTileSide = 32;
constexpr int kTileWarps = 4;
constexpr int kTileThreads = kTileWarps * kTileSide;

__device__ inline int lane_index() { return threadIdx.x % kTileSide; }
__device__ inline std::size_t warp_index() {
  return std::size_t{blockIdx.x} * kTileWarps + threadIdx.x / kTileSide;
}

TENSORPREP_HOST_DEVICE inline std::size_t tile_count(Size size) {
  return ceil_div<std::size_t>(size.width, kTileSide) * ceil_div<std::size_t>(size.height, kTileSide);
}

struct Tile {
  Size size;  ///< Of the whole mask.
  int left;
  int top;

  __device__ Tile(Size mask, unsigned index) : size(mask) {
    const unsigned tiles_per_row = ceil_div(mask.width, kTileSide);
    left = index % tiles_per_row * kTileSide;
    top = index / tiles_per_row * kTileSide;
  }

  __device__ int column() const { return left + lane_index(); }
  __device__ int rows() const { return min(size.height - top, kTileSide); }
  /// The bits of `row` and all below it.
  __device__ unsigned from_row(int row) const { return __funnelshift_lc(0, kAllLanes, max(row - top, 0)); }
  /// This lane's bits that lie within the mask.
  __device__ unsigned pixels() const { return column() < size.width ? ~from_row(size.height) : 0; }

  /// Writes `value(row)` to this lane's column at each of `bits`.
  template <class Pixel, class Value>
  __device__ void store(Pixel* mask, unsigned bits, const Value& value) const {
    Pixel* pixel = mask + static_cast<std::size_t>(top) * size.width + column();
#pragma unroll
    for (int row = 0; row < kTileSide; ++row, pixel += size.width) {
      if (bits >> row & 1) *pixel = value(row);
    }
  }
};

/// Lanes set up an edge each; then each edge that reaches the tile is solved by all lanes at once.
template <class Frame>
__device__ unsigned ring_bits(const Tile& tile, const double* coordinates, IndexRange vertices,
                              const Frame& frame) {
  unsigned bits = 0;
  for (std::size_t first = vertices.begin; first < vertices.end; first += kTileSide) {
    const std::size_t vertex = first + lane_index();
    Edge own;
    if (vertex < vertices.end) {
      const FinePoint from = frame(coordinates + 2 * vertex);
      const FinePoint to = frame(coordinates + 2 * (vertex + 1 < vertices.end ? vertex + 1 : vertices.begin));
      if (pixel_after(min(from.y, to.y), tile.size.height) < tile.top + tile.rows()) {
        own = make_edge(from, to, tile.left, min(tile.left + kTileSide, tile.size.width));
      }
    }
    for (unsigned pending = __ballot_sync(kAllLanes, own.first_column < own.end_column); pending != 0;
         pending &= pending - 1) {
      const int owner = __ffs(pending) - 1;
      const auto shared = [&](auto value) { return __shfl_sync(kAllLanes, value, owner); };
      const Edge edge{{shared(own.start.x), shared(own.start.y)},
                      shared(own.steps),
                      shared(own.slope),
                      shared(own.first_column),
                      shared(own.end_column)};
      if (tile.column() >= edge.first_column && tile.column() < edge.end_column) {
        bits ^= tile.from_row(edge.crossing_row(tile.column(), tile.size.height));
      }
    }
  }
  return bits;
}

template <class Frame>
__device__ unsigned polygon_bits(const Tile& tile, const ShapesView& shapes, std::uint32_t object,
                                 const Frame& frame) {
  unsigned bits = 0;
  const IndexRange rings = shapes.rings(object);
  for (std::uint32_t ring = rings.begin; ring < rings.end; ++ring) {
    bits |= ring_bits(tile, shapes.polygons.coordinates.data(), shapes.vertices(ring), frame);
  }
  return bits & tile.pixels();
}

__device__ inline unsigned run_bits(const Tile& tile, std::span<const std::uint32_t> toggles) {
  if (tile.column() >= tile.size.width) return 0;
  const std::uint32_t first = static_cast<std::uint32_t>(tile.column()) * tile.size.height + tile.top;
  std::uint32_t next = toggles_through(toggles, first);
  unsigned bits = next % 2 == 1 ? kAllLanes : 0;
  for (; next < toggles.size() && toggles[next] - first < kTileSide; ++next)
    bits ^= kAllLanes << (toggles[next] - first);
  return bits & tile.pixels();
}

}  // namespace tensorprep
