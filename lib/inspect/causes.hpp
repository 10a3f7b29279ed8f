#pragma once

#include "lib/inspect/difference.hpp"

namespace tensorprep {

struct Cause {
  std::string name;  ///< One word, for scripts.
  std::string text;
};

/// A cause is named only if it explains every value of the image that was examined.
std::optional<Cause> cause_between(const Planes& got, const Planes& want, Element coarser);

/// Whether the same picture was laid out with its channels at the other end. `got` may be of either shape.
std::optional<Cause> layout_cause(const Planes& got, const Planes& want, Element coarser);

std::optional<Cause> rounding_cause(const Difference& difference, Element coarser);

}  // namespace tensorprep
