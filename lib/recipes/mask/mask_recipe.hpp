#pragma once

#include "lib/recipes/mask/object_picker.hpp"
#include "lib/recipes/recipe.hpp"

namespace tensorprep {

/// The recipe of every mode but `targets`. Its samples have `labels`. A mask is an array, or with
/// `encodes_png` a file.
/// @throws SettingError if the settings do not suit the classes or the kind of result.
std::shared_ptr<const Recipe> make_mask_recipe(ObjectPicker picker, bool encodes_png);

}  // namespace tensorprep
