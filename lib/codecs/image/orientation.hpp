#pragma once

#include "lib/codecs/image/image_file.hpp"
#include "tensorprep/rect.hpp"

namespace tensorprep {

/// Turns and mirrors stored 8-bit pixels as the header's orientation says.
Bytes upright_pixels(const Bytes& stored, const ImageHeader& header);

/// Where a rectangle of the upright picture lies in the stored one.
Rect stored_rect(Rect upright, const ImageHeader& header);

}  // namespace tensorprep
