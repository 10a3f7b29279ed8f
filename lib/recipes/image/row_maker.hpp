#pragma once

#include "lib/recipes/image/regions.hpp"

namespace tensorprep {

/// Where a picture of this size lies in its canvas, by the size rule and the padding of valid settings.
Placement place_by_rules(const ImageRecipeSettings& settings, Size source, std::optional<Size> resized = {});

/// Adds the rows of one region to a plan. Each call throws InputError if the picture cannot take it.
class RowMaker {
 public:
  RowMaker(const ImageRecipeSettings& valid, PixelFormat format, Rect region, RowPlan& plan);

  /// The size of the picture that the next call reads, which is the region or else its latest stage.
  [[nodiscard]] Size size() const { return {picture_.width, picture_.height}; }
  [[nodiscard]] Rect whole() const { return {0, 0, picture_.width, picture_.height}; }

  /// Resizes and pads the picture, and makes the result the picture that later calls read.
  void add_stage(Size resized, Size canvas, Alignment align = Alignment::center);

  /// Adds a part of the picture, which the settings resize, pad or crop.
  void add_row(Rect part, std::optional<Size> resized = {});

  /// Adds the picture, resized and centred in a canvas that the settings have no say in.
  void add_centred_row(Size resized, Size canvas);

  /// Adds a row for each tile of such a canvas, from left to right and then downwards.
  void add_tiles(Size resized, Size canvas, Size tile);

  const ImageRecipeSettings& settings;

 private:
  [[nodiscard]] Step step(Rect part, const Placement& placement) const;
  void add(const Step& row);

  PixelFormat format_;
  Rect picture_;
  int stage_ = -1;
  RowPlan& plan_;
  RowGroup& group_;
};

}  // namespace tensorprep
