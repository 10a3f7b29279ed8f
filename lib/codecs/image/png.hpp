#pragma once

#include "lib/codecs/image/image_file.hpp"
#include "lib/codecs/tensor/array.hpp"

namespace tensorprep {

/// The values as they are stored: HxW for grey and for a palette's indices, else HxWxC.
Array read_png_values(const Bytes& file);

}  // namespace tensorprep
