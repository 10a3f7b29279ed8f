#pragma once

// Clouds whose files do not name their columns: scans without a header, and NumPy arrays.

#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/codecs/cloud/point_layout.hpp"

namespace tensorprep {

PointLayout headerless_layout(const CloudReading& reading);

Cloud read_headerless(const Bytes& file, const CloudReading& reading, Warnings& warnings);
Cloud read_point_array(const Bytes& file, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
