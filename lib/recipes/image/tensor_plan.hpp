#pragma once

// The shape of a picture's tensor, and where each of its rows lies in it.

#include "lib/recipes/image/regions.hpp"

namespace tensorprep {

/// The shapes that a tensor of patches can have, with their default numbers.
const Names<std::string_view>& patch_shapes();

PatchLayout patch_layout_of(const RuleCall& patches);

struct TensorPlan {
  Shape shape;
  /// The values that each group of rows has room for. Those that its rows leave free are zeros.
  std::vector<std::int64_t> group_values;
};

/// Under `nests`, each group has room for at least `min_rows`.
/// @throws InputError if a canvas cannot be cut into the patches, or the tensor would be too large.
TensorPlan plan_tensor(const ImageRecipeSettings& settings, const RowPlan& plan, std::int64_t min_rows);

/// The values that one row takes.
std::int64_t values_of(const ImageRecipeSettings& settings, Size canvas);

/// The canvas of a tensor that is not cut into patches.
Size canvas_of(const Shape& shape, Layout layout);

}  // namespace tensorprep
