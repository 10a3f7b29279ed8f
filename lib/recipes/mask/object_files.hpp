#pragma once

#include <optional>

#include "kernels/mask/shapes.hpp"
#include "lib/codecs/image/png_writer.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// A PNG file for each object of an image, in which the object is 255 and the rest 0. An object costs its own
/// area and not the image's, since an aerial picture may have thousands of small ones.
std::vector<std::string> encode_each_object(const Shapes& shapes, Size size,
                                            const std::optional<Placement>& placement, std::uint16_t pad,
                                            PngPixels kind);

}  // namespace tensorprep
