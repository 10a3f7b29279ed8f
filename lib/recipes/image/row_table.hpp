#pragma once

#include "lib/recipes/image/recipe_settings.hpp"

namespace tensorprep {

/// The rows that cut a picture into regions.
std::vector<Setting> region_settings(ImageRecipeSettings& settings);

/// The settings that decide which rows a picture gives, how they are laid out, and what comes with them.
std::vector<Setting> row_settings(ImageRecipeSettings& settings);

/// @throws Error unless every format can store an array under this name.
std::string checked_array_name(std::string_view text);

}  // namespace tensorprep
