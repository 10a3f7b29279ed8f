#pragma once

// The random crop and flip of training.

#include "lib/recipes/image/recipe_settings.hpp"
#include "lib/recipes/setting.hpp"
#include "tensorprep/region.hpp"

namespace tensorprep {

std::vector<Setting> augmentation_settings(Augmentation& augmentation);

/// Adds the settings' random crop and flips to a picture's regions. They depend on nothing but the seed, the
/// epoch, `position` and the picture's size. @throws InputError if a crop would replace the sample's regions.
void augment(std::vector<Region>& regions, const ImageRecipeSettings& settings, Size picture,
             std::uint64_t position);

}  // namespace tensorprep
