#pragma once

// A mask takes the steps that its picture takes. Its values are never mixed: each pixel is copied from the
// nearest one.

#include "lib/recipes/image/regions.hpp"
#include "lib/recipes/mask/mask_settings.hpp"

namespace tensorprep {

struct MaskSampling {
  int pixel_bytes = 1;
  Nearest nearest = Nearest::centre;
  std::uint16_t pad = 0;
};

/// The canvases of all rows of `plan`, one after another. `mask` is packed, and has the picture's size.
Bytes place_mask(const std::uint8_t* mask, Size size, const RowPlan& plan, const MaskSampling& sampling);

}  // namespace tensorprep
