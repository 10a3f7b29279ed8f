#pragma once

#include "lib/recipes/image/recipe_settings.hpp"
#include "lib/recipes/recipe.hpp"

namespace tensorprep {

/// The recipe of `letterbox` and `normalize`: it decodes an image once, and renders a row for each of its
/// regions.
/// @throws SettingError
std::shared_ptr<Recipe> make_image_recipe(const ImageRecipeSettings& settings);

}  // namespace tensorprep
