#pragma once

#include "lib/codecs/image/image_file.hpp"
#include "lib/recipes/recipe.hpp"

namespace tensorprep {

struct ImageRecipeSettings {
  ImageSettings image;  ///< Under its `pad_to_largest`, a result also has the array `pixel_mask`.
  std::string tensor_name = "images";
  bool arrays_are_bgr = false;
  bool own_jpeg_decoder = true;
  std::int64_t max_pixels = kDefaultMaxPixels;
  Alpha alpha = Alpha::drop;
};

inline ImageReading reading_of(const ImageRecipeSettings& settings) {
  return {settings.image.loader, settings.image.apply_exif, settings.max_pixels, settings.arrays_are_bgr,
          settings.alpha};
}

/// The recipe of `letterbox` and `normalize`: it decodes an image once, and renders a row for each of its
/// regions.
/// @throws SettingError
std::shared_ptr<Recipe> make_image_recipe(const ImageRecipeSettings& settings);

}  // namespace tensorprep
