#pragma once

// Pillow's and OpenCV's polygon rules as those libraries state them: each row's crossings are sorted and
// paired, and lines are walked pixel by pixel.

#include <string>

#include "tests/support/plain_masks.hpp"

namespace tensorprep::test {

/// The union of the rings, each filled on its own.
Bitmap plain_fill(const std::vector<Ring>& rings, Size size, Fill fill);

/// A mask as rows of '#' and '.'.
using Drawing = std::vector<std::string>;

Size size_of(const Drawing& drawing);
Drawing to_drawing(const Bitmap& mask, Size size);

}  // namespace tensorprep::test
