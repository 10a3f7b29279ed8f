#pragma once

#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

/// Turns and mirrors stored 8-bit pixels as the header's orientation says.
Bytes upright_pixels(const Bytes& stored, const ImageHeader& header);

}  // namespace tensorprep
