#pragma once

#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

/// From above, with x to the right and y upwards, coloured by height, over a scale in metres.
/// @throws Error if the file is no cloud, or has no finite point.
Picture draw_cloud(const std::string& path, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
