#pragma once

// Mask R-CNN's targets take two passes, because their rows follow the annotations while their records follow
// the images.

#include <unordered_map>

#include "lib/recipes/mask/object_picker.hpp"
#include "lib/recipes/recipe.hpp"

namespace tensorprep {

/// The boxes that the user gave in place of the objects' own, by `ObjectInImage::number`.
using BoxesByObject = std::unordered_multimap<std::int32_t, BoxCorners>;

/// The first pass, whose samples are images. It draws nothing, reports the objects that can be drawn as
/// `targets`, and tells of boxes that miss their objects.
std::shared_ptr<const Recipe> make_target_survey(ObjectPicker picker, BoxesByObject given_boxes);

/// The second pass, whose samples are blocks of those objects, each with its box. It gives a row for each.
/// `fill` serves only to join an object's polygons with its other shapes.
std::shared_ptr<const Recipe> make_target_recipe(const TargetSettings& settings, Fill fill);

/// The arrays of this many rows, without their values.
std::vector<Array> target_arrays(const TargetSettings& settings, std::size_t rows);

}  // namespace tensorprep
