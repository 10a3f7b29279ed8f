#pragma once

#include "tensorprep/image.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {

/// Random channels, layout, type and conversion, and no geometry.
ImageSettings random_values(Random& random);

/// Settings under which images of any size give one canvas.
ImageSettings random_settings(Random& random, Filter filter);

}  // namespace tensorprep::test
