#pragma once

// The regions that a picture is cut into.

#include "lib/recipes/image/recipe_settings.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// SAHI's slices, row by row. `overlap` is at least 0 and less than 1.
/// @throws InputError if there would be more than a picture may have regions.
std::vector<Region> slices_of(Size picture, Size slice, double overlap);

/// Cuts off what each box has outside the picture. @throws InputError if nothing is left of one.
std::vector<Region> clipped_to(Size picture, std::vector<Region> boxes);

/// The regions of a sample under these settings: its slices, its clipped boxes, or else its own.
/// @throws InputError as those two do, or if its labels are for a picture of another size.
std::vector<Region> regions_of(const ImageRecipeSettings& settings, Size picture, const Sample& sample);

}  // namespace tensorprep
