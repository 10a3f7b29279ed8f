#pragma once

// A recipe says what is made of each sample. It cannot change, so any number of engines may share one.

#include <map>
#include <memory>
#include <string>
#include <variant>

#include "tensorprep/region.hpp"

namespace tensorprep {

class Recipe;

/// The recipe of "letterbox", "normalize" or "voxelize". A setting has the name and the value of its flag, as
/// in `{{"preset", "clip"}, {"dtype", "f16"}}`, and a switch is "true" or "false". @throws SettingError
std::shared_ptr<const Recipe> make_recipe(std::string_view job,
                                          const std::map<std::string, std::string>& settings = {});

/// The recipe that decodes an image and then does what `preprocess_images` would. @throws SettingError
std::shared_ptr<const Recipe> make_recipe(const ImageSettings& settings);

struct ImageFacts {
  Size size;                          ///< Of the upright picture.
  int orientation = 1;                ///< The EXIF value that was applied.
  std::vector<PlacedRegion> regions;  ///< One for each row.
};

struct CloudFacts {
  VoxelCounts counts;
};

/// What a recipe found out about a sample. It is empty if the sample failed.
using Facts = std::variant<std::monostate, ImageFacts, CloudFacts>;

}  // namespace tensorprep
