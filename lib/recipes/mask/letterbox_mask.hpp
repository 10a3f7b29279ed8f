#pragma once

#include "lib/common/bytes.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// Places a mask of 1- or 2-byte pixels as its image is placed. Values are never mixed: output pixel i
/// of m takes source pixel floor((i + 0.5) * n / m).
Bytes letterbox_mask(const std::uint8_t* mask, int pixel_bytes, const Placement& placement,
                     std::uint16_t pad);

}  // namespace tensorprep
