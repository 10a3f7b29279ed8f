#pragma once

#include "kernels/mask/plan.hpp"
#include "tensorprep/masks.hpp"

namespace tensorprep {

/// @throws Error if the size is out of range.
TargetPlan plan_targets(const TargetSettings& settings);

}  // namespace tensorprep
