#pragma once

#include "lib/codecs/image/image_file.hpp"
#include "lib/codecs/tensor/array.hpp"

namespace tensorprep {

struct PngHeader {
  std::int64_t width;
  std::int64_t height;
  int bits;  ///< Of each stored value.
};

/// Reads only the header. @throws InputError
PngHeader read_png_header(const Bytes& file);

/// The values as they are stored: HxW for grey and for a palette's indices, else HxWxC.
Array read_png_values(const Bytes& file, std::int64_t max_pixels = kDefaultMaxPixels);

}  // namespace tensorprep
