#pragma once

#include <memory>

#include "kernels/jpeg/plan.hpp"
#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

/// Prepares a file for our own decoders. Its header must have `is_common_jpeg` set. Returns null if its
/// tables or markers are irregular in any way, which leaves the file to libjpeg. A progressive file is
/// Huffman-decoded here.
std::unique_ptr<JpegPlan> plan_jpeg(const Bytes& file, const ImageHeader& header);

}  // namespace tensorprep
