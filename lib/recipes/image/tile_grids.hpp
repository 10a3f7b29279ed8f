#pragma once

// How vision-language models choose the columns and rows of a picture's tiles.

#include "lib/recipes/rule_call.hpp"

namespace tensorprep {

/// InternVL's: the grid whose proportions are nearest to the picture's.
Size grid_of_nearest_aspect(const RuleCall& call, Size picture, Size tile);

/// Cohere's: the grid that holds the picture with the least enlarging, or else with the least shrinking.
Size grid_of_least_scaling(const RuleCall& call, Size picture, Size tile);

/// Ovis2's: the fewest tiles that keep nine tenths of the picture's pixels.
Size covering_grid(const RuleCall& call, Size picture, Size tile);

/// LLaVA-NeXT's: the canvas that keeps the most pixels, and among those the smallest.
Size best_canvas(std::span<const Size> canvases, Size picture);

}  // namespace tensorprep
