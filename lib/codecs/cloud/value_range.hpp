#pragma once

#include <algorithm>
#include <cmath>

#include "lib/codecs/tensor/array.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

/// The least and the greatest finite value of one field.
struct ValueRange {
  double min = INFINITY;
  double max = -INFINITY;

  void include(double value) {
    if (std::isfinite(value)) *this = {std::min(min, value), std::max(max, value)};
  }

  /// Drivers give a point without a return 0 in every field, which says nothing of the field's scale.
  void include_unless_zero(double value) {
    if (value != 0) include(value);
  }

  [[nodiscard]] bool empty() const { return min > max; }
};

/// Warns if `element`, which is f32 or f16, would turn some of a field's values into infinities, or most of
/// them into the same few numbers.
void warn_if_type_loses(const ValueRange& range, Element element, std::string_view field, Warnings& warnings);

}  // namespace tensorprep
