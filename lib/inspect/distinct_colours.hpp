#pragma once

#include "lib/inspect/drawing.hpp"

namespace tensorprep {

/// Bright colours, each as far as possible from all before it, as in Glasbey's method. They repeat after 256.
std::vector<Colour> distinct_colours(std::size_t count);

}  // namespace tensorprep
