#pragma once

// The references' image arithmetic as plain loops over whole pictures. It shares only the geometry and
// the rounding to 16 bits with the product; both have worked examples of their own.

#include "tensorprep/image.hpp"

namespace tensorprep::test {

/// One image's tensor, from a view in host memory.
std::vector<std::uint8_t> plain_preprocess(const ImageView& image, const ImageSettings& settings,
                                           const Placement& placement);

}  // namespace tensorprep::test
