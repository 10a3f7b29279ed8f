#include "kernels/mask/masks.hpp"
#include "kernels/mask/tile.cuh"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

__global__ void __launch_bounds__(kTileThreads)
    draw_targets(ShapesView shapes, BoxesView boxes, TargetPlan plan, float* __restrict__ out) {
  const Size size{plan.size, plan.size};
  const std::size_t tiles = tile_count(size);
  const std::size_t box = tiles == 1 ? warp_index() : warp_index() / tiles;
  if (box >= boxes.corners.size() / 4) return;
  const Tile tile(size, warp_index() - box * tiles);
  const std::uint32_t object = boxes.objects.empty() ? box : boxes.objects[box];
  const BoxFrame frame(&boxes.corners[4 * box], plan);

  unsigned bits = polygon_bits(tile, shapes, object, frame);
  if (const auto toggles = shapes.toggles_of(object); !toggles.empty()) {
    for (int row = 0; row < tile.rows(); ++row) {
      bits |=
          frame.covers(toggles, shapes.image_sizes[object], tile.column(), tile.top + row) ? 1U << row : 0;
    }
  }
  tile.store(out + box * plan.size * plan.size, tile.pixels(),
             [&](int row) { return bits >> row & 1 ? 1.0F : 0.0F; });
}

}  // namespace

void draw_targets_cuda(const ShapesView& shapes, const BoxesView& boxes, const TargetPlan& plan, float* out,
                       Workspace& workspace) {
  const std::size_t warps = boxes.corners.size() / 4 * tile_count({plan.size, plan.size});
  if (warps == 0) return;
  draw_targets<<<ceil_div<std::size_t>(warps, kTileWarps), kTileThreads, 0, workspace.stream()>>>(
      shapes, boxes, plan, out);
  check_launch("drawing targets");
}

}  // namespace tensorprep
