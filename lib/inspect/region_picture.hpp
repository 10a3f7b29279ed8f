#pragma once

// Slices and boxes, outlined on the picture that they are cut from.

#include "lib/inspect/manifest_index.hpp"
#include "lib/recipes/image/recipe_settings.hpp"

namespace tensorprep {

/// The regions that these settings would cut from the picture at `path`. @throws InputError
Picture draw_planned_regions(const std::string& path, const ImageRecipeSettings& settings);

/// The regions that a run has cut, for the first `most` pictures with outputs at or below `path`. `take` gets
/// each picture and how many there are. @throws InputError if a picture is no longer where its record says.
/// @throws SettingError if `drawing`, where the result will be saved, is one of the run's pictures.
void draw_recorded_regions(const std::string& path, const Recorded& recorded, const std::string& drawing,
                           std::size_t most, const std::function<void(Picture, std::size_t)>& take);

}  // namespace tensorprep
