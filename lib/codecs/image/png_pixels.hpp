#pragma once

#include <optional>

#include "lib/common/bytes.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// Decodes a PNG that has 8-bit samples and is not interlaced, as nearly all photographs are, and gives the
/// first `kept_channels` of each pixel. None if anything is unusual about the pixels' stream: libspng then
/// decides whether that is a fault, and names it.
std::optional<Bytes> decode_common_png(const Bytes& file, Size size, std::size_t stored_channels,
                                       std::size_t kept_channels);

}  // namespace tensorprep
