#pragma once

#include "lib/codecs/cloud/cloud_file.hpp"

namespace tensorprep {

/// Applies the reading's scale, and then its tanh, to the intensity of each row of `values`.
void convert_intensities(std::span<float> values, const CloudReading& reading);

}  // namespace tensorprep
