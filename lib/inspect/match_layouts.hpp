#pragma once

#include "lib/inspect/planes.hpp"

namespace tensorprep {

/// The layout that the array's shape gives. For bare values, those that they may have.
/// @throws Error if it can be no image.
std::vector<ImageAxes> layouts_of(const ResultArray& array);

}  // namespace tensorprep
