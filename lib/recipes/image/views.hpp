#pragma once

// The ways in which models look at one picture several times, or take it through several resizes.

#include "lib/recipes/image/row_maker.hpp"
#include "lib/recipes/image/size_rules.hpp"

namespace tensorprep {

struct ViewRule {
  std::string_view numbers;  ///< The defaults.
  Target target;             ///< A rule that cuts tiles takes their size from `size`.
  void (*apply)(const RuleCall& call, RowMaker& picture);
  bool needs_canvases = false;
};

const Names<ViewRule>& view_rules();

}  // namespace tensorprep
