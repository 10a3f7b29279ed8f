#pragma once

// pycocotools' polygon rule as it states it: every edge is walked, step by step, on the fine grid.

#include <vector>

#include "kernels/mask/plan.hpp"
#include "tensorprep/masks.hpp"

namespace tensorprep::test {

using Ring = std::vector<double>;

/// Row-major, 0 or 1.
using Bitmap = std::vector<std::uint8_t>;

Bitmap plain_fill(const std::vector<Ring>& rings, Size size);
Bounds plain_box(const Bitmap& mask, Size size);
Bitmap plain_target(std::vector<Ring> rings, std::span<const float> box, const TargetSettings& settings);

}  // namespace tensorprep::test
