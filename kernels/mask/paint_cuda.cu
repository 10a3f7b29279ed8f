// Four steps: each layer's bounds, its area, its depth in its scene, then the pixels from the top
// layer down. Objects are drawn again where needed instead of being stored. Pillow's rule has a step before
// these, because its edges depend on each other.

#include "kernels/mask/bounds.hpp"
#include "kernels/mask/masks.hpp"
#include "kernels/mask/opencv_edge.hpp"
#include "kernels/mask/pillow_edge.hpp"
#include "kernels/mask/row_tile.cuh"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

struct DeviceScene {
  Scene scene;
  std::size_t first_tile;
};

struct Batch {
  ShapesView shapes;
  std::span<const Layer> layers;
  std::span<const DeviceScene> scenes;
  std::size_t tiles;
  PaintPlan plan;
  Bounds* bounds;
  std::uint32_t* top_down;  ///< Each scene's layers, sorted by depth.
  LayerResult* results;
  PillowEdge* pillow_edges;  ///< One for each vertex, under Pillow's rule.

  template <Fill kFill>
  __device__ unsigned object_bits(const Tile& tile, std::uint32_t object) const {
    if (const auto toggles = shapes.toggles_of(object); !toggles.empty()) return run_bits(tile, toggles);
    if constexpr (kFill == Fill::pillow) {
      return row_rule_bits(tile, shapes, object,
                           [&](const PixelRing&, std::size_t edge, std::size_t first_vertex) {
                             return pillow_edges[first_vertex + edge];
                           });
    } else if constexpr (kFill == Fill::opencv) {
      return row_rule_bits(tile, shapes, object, [&](const PixelRing& ring, std::size_t edge, std::size_t) {
        return OpenCvEdge(ring.from(edge), ring.to(edge), tile.size);
      });
    } else {
      return polygon_bits(tile, shapes, object, ImageFrame{});
    }
  }

  /// The last scene that `starts_by` accepts. It accepts the first, and none after one that it does not.
  template <class Predicate>
  __device__ const DeviceScene& last_scene(const Predicate& starts_by) const {
    std::size_t low = 0;
    for (std::size_t high = scenes.size(); high - low > 1;) {
      const std::size_t middle = (low + high) / 2;
      (starts_by(scenes[middle]) ? low : high) = middle;
    }
    return scenes[low];
  }

  __device__ const Scene& scene_of_layer(std::size_t layer) const {
    return last_scene([&](const DeviceScene& entry) { return entry.scene.layers.begin <= layer; }).scene;
  }

  __device__ const DeviceScene& scene_of_tile(std::size_t tile) const {
    return last_scene([&](const DeviceScene& entry) { return entry.first_tile <= tile; });
  }

  /// Calls `visit(layer, bits)` for each layer that reaches the tile, in the order given or in their own.
  template <Fill kFill, class Visit>
  __device__ void for_each_layer(const Tile& tile, IndexRange range, const std::uint32_t* order,
                                 const Visit& visit) const {
    for (std::uint32_t first = range.begin; first < range.end; first += kTileSide) {
      std::uint32_t own = first + lane_index();
      bool reaches = own < range.end;
      if (reaches) {
        if (order != nullptr) own = order[own];
        const Bounds box = bounds[own];
        reaches = box.left < tile.left + kTileSide && box.right > tile.left &&
                  box.top < tile.top + kTileSide && box.bottom > tile.top;
      }
      for (unsigned pending = __ballot_sync(kAllLanes, reaches); pending != 0; pending &= pending - 1) {
        const std::uint32_t layer = __shfl_sync(kAllLanes, own, __ffs(pending) - 1);
        visit(layer, object_bits<kFill>(tile, layers[layer].object));
      }
    }
  }
};

template <class Combine>
__device__ int across_lanes(int value, const Combine& combine) {
  for (int distance = kTileSide / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

/// A thread an edge, which searches the earlier edges of its ring for the first that shares a corner.
__global__ void make_pillow_edges(Batch batch) {
  const std::size_t vertex = warp_index() * kTileSide + lane_index();
  const IndexRange vertices =
      batch.shapes.vertices(toggles_through(batch.shapes.polygons.ring_starts, vertex) - 1);
  if (vertex < vertices.begin || vertex >= vertices.end) return;
  const PixelRing ring(batch.shapes, vertices);
  const int last_row = ring.last_row();
  const std::size_t own = vertex - vertices.begin;
  PillowEdge edge(ring, own, last_row);
  for (const int end : {PillowEdge::kTop, PillowEdge::kBottom}) {
    if (!edge.makes_corner(end)) continue;
    for (std::size_t index = 0; index < own; ++index) {
      if (ring.from(index).y != edge.row(end) && ring.to(index).y != edge.row(end)) continue;
      const PillowEdge other(ring, index, last_row);
      if (!other.makes_corner(end) || other.corner(end) != edge.corner(end)) continue;
      edge.join_corner(end, other);
      break;
    }
  }
  batch.pillow_edges[vertex] = edge;
}

/// A warp a layer.
__global__ void find_bounds(Batch batch) {
  const std::size_t layer = warp_index();
  if (layer >= batch.layers.size()) return;
  const std::uint32_t object = batch.layers[layer].object;
  FineExtent extent;
  const IndexRange rings = batch.shapes.rings(object);
  for (std::uint32_t ring = rings.begin; ring < rings.end; ++ring) {
    const IndexRange vertices = batch.shapes.vertices(ring);
    for (std::size_t vertex = vertices.begin + lane_index(); vertex < vertices.end; vertex += kTileSide) {
      extent.add(ImageFrame{}(&batch.shapes.polygons.coordinates[2 * vertex]));
    }
  }
  const auto least = [](int value) { return across_lanes(value, [](int a, int b) { return min(a, b); }); };
  extent = {{least(extent.low.x), least(extent.low.y)}, {-least(-extent.high.x), -least(-extent.high.y)}};
  if (lane_index() != 0) return;
  const Size size = batch.scene_of_layer(layer).size;
  const auto toggles = batch.shapes.toggles_of(object);
  batch.bounds[layer] = toggles.empty() ? extent.bounds(size, batch.plan.fill) : run_bounds(toggles, size);
  batch.results[layer] = {.box = {INT_MAX, INT_MAX, 0, 0}};
}

/// A warp a tile.
template <Fill kFill>
__global__ void __launch_bounds__(kTileThreads) measure_areas(Batch batch) {
  if (warp_index() >= batch.tiles) return;
  const DeviceScene& entry = batch.scene_of_tile(warp_index());
  const Tile tile(entry.scene.size, warp_index() - entry.first_tile);
  batch.for_each_layer<kFill>(tile, entry.scene.layers, nullptr, [&](std::uint32_t layer, unsigned bits) {
    const int area = across_lanes(__popc(bits), [](int a, int b) { return a + b; });
    const unsigned columns = __ballot_sync(kAllLanes, bits != 0);
    const unsigned rows = across_lanes(bits, [](int a, int b) { return a | b; });
    if (lane_index() != 0 || area == 0) return;
    LayerResult& result = batch.results[layer];
    atomicAdd(&result.area, area);
    atomicMin(&result.box.left, tile.left + __ffs(columns) - 1);
    atomicMin(&result.box.top, tile.top + __ffs(rows) - 1);
    atomicMax(&result.box.right, tile.left + kTileSide - __clz(columns));
    atomicMax(&result.box.bottom, tile.top + kTileSide - __clz(rows));
  });
}

/// A warp a layer, which counts the layers above it, and narrows its bounds to the box that was measured.
__global__ void sort_layers(Batch batch) {
  const std::size_t layer = warp_index();
  if (layer >= batch.layers.size()) return;
  const auto depth = [&](std::uint32_t index) {
    return depth_key(batch.plan, batch.layers[index], batch.results[index].area, index);
  };
  const IndexRange range = batch.scene_of_layer(layer).layers;
  const std::uint64_t own = depth(layer);
  int above = 0;
  for (std::uint32_t other = range.begin + lane_index(); other < range.end; other += kTileSide) {
    above += depth(other) < own ? 1 : 0;
  }
  above = across_lanes(above, [](int a, int b) { return a + b; });
  if (lane_index() != 0) return;
  batch.top_down[range.begin + above] = layer;
  LayerResult& result = batch.results[layer];
  if (result.area == 0) result.box = {};
  batch.bounds[layer] = result.box;
}

/// A warp a tile. Each pixel is written once.
template <Fill kFill, class Pixel>
__global__ void __launch_bounds__(kTileThreads) paint_tiles(Batch batch) {
  if (warp_index() >= batch.tiles) return;
  const DeviceScene& entry = batch.scene_of_tile(warp_index());
  const Scene scene = entry.scene;
  const Tile tile(scene.size, warp_index() - entry.first_tile);
  unsigned unpainted = tile.pixels();
  const auto paint = [&](unsigned bits, std::uint16_t value) {
    bits &= unpainted;
    unpainted &= ~bits;
    const bool any = __any_sync(kAllLanes, bits != 0);
    if (any) tile.store(static_cast<Pixel*>(scene.out), bits, [&](int) { return static_cast<Pixel>(value); });
    return any;
  };
  if (batch.plan.stacking == Stacking::contested) {
    unsigned once = 0;
    unsigned twice = 0;
    batch.for_each_layer<kFill>(tile, scene.layers, nullptr, [&](std::uint32_t layer, unsigned bits) {
      if (batch.layers[layer].underlay) return;
      twice |= once & bits;
      once |= bits;
    });
    paint(twice, batch.plan.contested_value);
  }
  batch.for_each_layer<kFill>(tile, scene.layers, batch.top_down, [&](std::uint32_t layer, unsigned bits) {
    if (paint(bits, batch.layers[layer].value) && lane_index() == 0)
      atomicOr(&batch.results[layer].visible, 1);
  });
  paint(kAllLanes, batch.plan.background);
}

/// Each rule has kernels of its own, so that none needs the registers of another.
struct TileKernels {
  void (*measure)(Batch);
  void (*paint_8_bits)(Batch);
  void (*paint_16_bits)(Batch);
};

template <Fill kFill>
constexpr TileKernels kKernelsOf{measure_areas<kFill>, paint_tiles<kFill, std::uint8_t>,
                                 paint_tiles<kFill, std::uint16_t>};

/// In the order of `Fill`.
constexpr std::array kTileKernels{kKernelsOf<Fill::pycocotools>, kKernelsOf<Fill::pillow>,
                                  kKernelsOf<Fill::opencv>};

}  // namespace

void paint_scenes_cuda(const ShapesView& shapes, std::span<const Layer> layers, std::span<const Scene> scenes,
                       const PaintPlan& plan, LayerResult* results, Workspace& workspace) {
  std::vector<DeviceScene> entries;
  std::size_t tiles = 0;
  for (const Scene& scene : scenes) {
    entries.push_back({scene, tiles});
    tiles += tile_count(scene.size);
  }
  if (tiles == 0) return;
  const std::size_t pillow_edges = plan.fill == Fill::pillow ? shapes.polygons.coordinates.size() / 2 : 0;
  const Batch batch{shapes,
                    workspace.upload(layers),
                    workspace.upload(entries),
                    tiles,
                    plan,
                    workspace.allocate<Bounds>(layers.size()),
                    workspace.allocate<std::uint32_t>(layers.size()),
                    results,
                    workspace.allocate<PillowEdge>(pillow_edges)};
  const auto launch = [&](void (*kernel)(Batch), std::size_t warps) {
    kernel<<<ceil_div<std::size_t>(warps, kTileWarps), kTileThreads, 0, workspace.stream()>>>(batch);
  };
  const TileKernels& kernels = kTileKernels[static_cast<std::size_t>(plan.fill)];
  if (pillow_edges != 0) launch(make_pillow_edges, ceil_div<std::size_t>(pillow_edges, kTileSide));
  if (!layers.empty()) {
    launch(find_bounds, layers.size());
    launch(kernels.measure, tiles);
    launch(sort_layers, layers.size());
  }
  launch(plan.pixel_bytes == 1 ? kernels.paint_8_bits : kernels.paint_16_bits, tiles);
  check_launch("painting masks");
}

}  // namespace tensorprep
