#pragma once

// The regions that a picture is cut into.

#include "lib/recipes/image/recipe_settings.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// Cuts off what each box has outside the picture. @throws InputError if nothing is left of one.
std::vector<Region> clipped_to(Size picture, std::vector<Region> boxes);

/// The regions of a sample under these settings: its slices, its clipped boxes, or else its own.
/// @throws InputError if there would be too many slices, a box lies outside the picture, or its labels are
/// for a picture of another size.
std::vector<Region> regions_of(const ImageRecipeSettings& settings, Size picture, const Sample& sample);

}  // namespace tensorprep
