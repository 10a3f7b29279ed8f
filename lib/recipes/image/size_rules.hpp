#pragma once

// The ways in which models choose the size that a picture is resized to.

#include "lib/recipes/rule_call.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// Which setting gives a rule the size that it aims at.
enum class Target { none, size, short_side, any };

/// A rule works in doubles, as its Python does.
struct RealSize {
  double width;
  double height;
};

struct SizeRule {
  std::string_view numbers;  ///< The defaults.
  Target target;
  RealSize (*apply)(const RuleCall& call, const ImageSettings& settings, RealSize source);
};

const Names<SizeRule>& size_rules();

/// @throws InputError if the rule leaves a side without pixels, or refuses the picture as its model does.
Size size_by_rule(const RuleCall& call, const ImageSettings& settings, Size source);

inline RealSize real_size(Size size) {
  return {static_cast<double>(size.width), static_cast<double>(size.height)};
}

/// The other side keeps the proportion, rounded down as Idefics and SmolVLM do it.
RealSize with_long_side(RealSize size, double side);

/// @throws InputError unless both sides are usable lengths.
Size whole_size(RealSize size);

}  // namespace tensorprep
