#pragma once

// A headerless scan does not say how its points are stored, and nearly any file divides into points of a
// wrong layout too. The layout is never guessed. These checks only notice when the one that was given cannot
// be right.

#include <optional>
#include <string_view>

#include "lib/codecs/tensor/array.hpp"

namespace tensorprep {

struct PointLayout {
  Element element = Element::f32;  ///< f16, f32 or f64.
  std::size_t values = 0;          ///< In each point.

  [[nodiscard]] std::size_t bytes() const { return values * info_of(element).bytes; }
};

/// Judges by a sample of a few thousand values. A file of very few points gets the benefit of the doubt.
bool is_plausible(std::string_view file, const PointLayout& layout);

/// The layout nearest to `given` that divides the file into whole points and is plausible, if there is one.
std::optional<PointLayout> plausible_layout(std::string_view file, const PointLayout& given);

}  // namespace tensorprep
