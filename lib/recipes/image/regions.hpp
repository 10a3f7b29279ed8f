#pragma once

// From a picture's regions to the rows of its tensor.

#include "lib/recipes/image/recipe_settings.hpp"
#include "tensorprep/region.hpp"

namespace tensorprep {

/// One resize, whose canvas is either a row of the tensor or a stage. A stage is an 8-bit picture that later
/// steps read in place of the source, since some processors resize or pad a picture more than once.
struct Step {
  PlacedRegion region;
  int stage = -1;  ///< The one that it reads, or -1 for the source.
};

/// The rows that one region gives. To a model they are one picture.
struct RowGroup {
  Size source;
  Size tiles;  ///< The columns and rows of its grid of tiles, or 0x0 if it has none.
  std::vector<Step> rows;
};

struct RowPlan {
  std::vector<Step> stages;  ///< Each reads the source or an earlier one.
  std::vector<RowGroup> groups;

  /// All rows, each as a region of the whole picture.
  [[nodiscard]] std::vector<PlacedRegion> regions() const;

  /// A rectangle of the picture outside which no pixel reaches any row. There must be a row.
  [[nodiscard]] Rect source_window() const;
};

/// The settings that would give all rows one canvas.
std::string stacking_advice(const ImageSettings& settings);

/// Plans the regions of a picture, or the whole of it if there are none. Unless they become patches or files,
/// all rows share one canvas. Under `pad_to_largest` that is the largest of their own and `min_canvas`. The
/// settings are valid.
/// @throws InputError if a region is not inside the picture, does not suit the settings, or has a canvas of
/// another size.
RowPlan plan_rows(const ImageRecipeSettings& settings, Size picture, PixelFormat format,
                  std::span<const Region> regions, Size min_canvas = {});

}  // namespace tensorprep
