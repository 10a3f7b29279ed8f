#pragma once

#include "kernels/jpeg/plan.hpp"
#include "lib/codecs/image/jpeg_decoder.hpp"

namespace tensorprep {

/// Huffman-decodes every scan of a progressive file, whose header has been read, for a plan that has its
/// frame. Fills in the coefficients and `trailing_bytes`. Returns false for any file for which libjpeg might
/// warn, fail or give other pixels.
bool decode_progressive_scans(const jpeg_decompress_struct& state, JpegPlan& plan);

}  // namespace tensorprep
