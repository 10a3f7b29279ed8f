#include "lib/recipes/image/tile_grids.hpp"

#include <cmath>

#include "lib/recipes/image/geometry.hpp"

namespace tensorprep {
namespace {

/// In the references' order, which settles ties: by the number of tiles, and then by columns.
std::vector<Size> all_grids(int fewest, int most) {
  constexpr int kMaxTiles = 1024;
  require(fewest <= most && most <= kMaxTiles, "a grid cannot have {} to {} tiles; the limit is {}", fewest,
          most, kMaxTiles);
  std::vector<Size> grids;
  for (int tiles = fewest; tiles <= most; ++tiles) {
    for (int columns = 1; columns <= tiles; ++columns) {
      if (tiles % columns == 0) grids.push_back({columns, tiles / columns});
    }
  }
  return grids;
}

double ratio(double numerator, double denominator) { return numerator / denominator; }

/// The share of the picture's pixels that is left when each cell is shrunk to fit a square of `side`.
double share_kept(Size picture, Size grid, double side) {
  const auto cell = [](int length, int cells, int index) {
    return length / cells + (index == cells - 1 ? length % cells : 0);
  };
  double kept = 0;
  for (int row = 0; row < grid.height; ++row) {
    for (int column = 0; column < grid.width; ++column) {
      const double width = cell(picture.width, grid.width, column);
      const double height = cell(picture.height, grid.height, row);
      const double longer = std::max(width, height);
      kept += longer > side ? side * (std::min(width, height) / longer * side) : width * height;
    }
  }
  return kept / static_cast<double>(pixel_count(picture));
}

}  // namespace

Size grid_of_nearest_aspect(const RuleCall& call, Size picture, Size tile) {
  Size best;
  double least = INFINITY;
  for (const Size grid : all_grids(call.whole("min"), call.whole("max"))) {
    const double distance = std::abs(ratio(picture.width, picture.height) - ratio(grid.width, grid.height));
    const bool fills_half =
        static_cast<double>(pixel_count(picture)) > 0.5 * tile.width * tile.height * grid.width * grid.height;
    if (distance < least || (distance == least && fills_half)) best = grid;
    least = std::min(least, distance);
  }
  return best;
}

Size grid_of_least_scaling(const RuleCall& call, Size picture, Size tile) {
  return std::ranges::min(all_grids(1, call.whole("max")), {}, [&](Size grid) {
    const double side = tile.height;
    const double scale = std::min(side * grid.width / picture.width, side * grid.height / picture.height);
    return std::pair(scale < 1, scale < 1 ? -scale : scale);
  });
}

Size covering_grid(const RuleCall& call, Size picture, Size tile) {
  constexpr double kEnough = 0.9;
  return std::ranges::min(all_grids(1, call.whole("max")), {}, [&](Size grid) {
    // The reference measures each grid with its columns and rows exchanged.
    const double kept = share_kept(picture, {grid.height, grid.width}, tile.height);
    return std::pair(kept > kEnough ? pixel_count(grid) : INT64_MAX, -kept);
  });
}

Size best_canvas(std::span<const Size> canvases, Size picture) {
  return std::ranges::min(canvases, {}, [&](Size canvas) {
    const double scale = std::min(ratio(canvas.width, picture.width), ratio(canvas.height, picture.height));
    const Size fitted{static_cast<int>(picture.width * scale), static_cast<int>(picture.height * scale)};
    return std::pair(-std::min(pixel_count(fitted), pixel_count(picture)), pixel_count(canvas));
  });
}

}  // namespace tensorprep
