#pragma once

#include "lib/recipes/mask/mask_settings.hpp"
#include "lib/recipes/result.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// Begins a sample's report with its image's id and size. If the sample has a picture, as its content and its
/// key, the size is that picture's, from its header alone.
/// @throws InputError if the picture cannot be read, or the labels are for another size.
MaskReport report_of_image(const Sample& sample, const MaskSettings& settings, Warnings& warnings);

}  // namespace tensorprep
