#pragma once

#include "lib/recipes/setting_kinds.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// The settings besides the size that decide how a picture is resized.
std::vector<Setting> resizing_settings(ImageSettings& settings);

/// Those that decide where a letterboxed picture lies in its canvas.
std::vector<Setting> placing_settings(ImageSettings& settings);

}  // namespace tensorprep
