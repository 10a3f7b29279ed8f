#pragma once

#include <memory>

#include "kernels/jpeg/plan.hpp"
#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

/// Readies a file whose header says `is_common_jpeg`. Null if its tables or markers are at all irregular.
std::unique_ptr<JpegPlan> plan_jpeg(const Bytes& file, const ImageHeader& header);

}  // namespace tensorprep
