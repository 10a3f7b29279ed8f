#pragma once

// The settings that say how a cloud's file becomes points. `voxelize`, `inspect` and `preview` share them.

#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/recipes/setting.hpp"

namespace tensorprep {

std::vector<Setting> point_settings(CloudReading& reading);

/// @throws Error if the settings contradict each other, or if a new one can have no effect.
void settle_point_settings(CloudReading& reading);

}  // namespace tensorprep
