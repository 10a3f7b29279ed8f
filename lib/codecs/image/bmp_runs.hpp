#pragma once

#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

/// The palette indices of a BMP whose rows are run-length encoded with 4 or 8 bits a pixel, in their stored
/// order. Pixels that the stream skips have index 0. @throws Error if neither loader could read it.
std::vector<std::uint8_t> decode_bmp_runs(std::string_view stream, Size size, int bits,
                                          const ImageReading& reading, Warnings& warnings);

}  // namespace tensorprep
