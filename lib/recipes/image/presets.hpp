#pragma once

#include "lib/common/named.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// The presets of one command; the first is its default.
const Names<ImageSettings>& image_presets(Framing framing);
Names<ImageSettings> all_image_presets();

/// Crops to `crop`, after resizing the short side so that the crop takes `share` of it.
void crop_share_of_short_side(ImageSettings& settings, Size crop, double share);

}  // namespace tensorprep
