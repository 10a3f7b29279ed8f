#include "lib/codecs/cloud/value_range.hpp"

#include "kernels/common/float_bits.hpp"

namespace tensorprep {

void warn_if_type_loses(const ValueRange& range, Element element, std::string_view field,
                        Warnings& warnings) {
  if (range.empty()) return;
  constexpr double kMinSteps = 16;  // As for the cells of a grid.
  constexpr int kMinHalfExponent = -14;
  const bool is_half = element == Element::f16;
  const std::string_view type = info_of(element).name;
  const double largest = std::max(-range.min, range.max);
  const auto narrowed = [&](double value) {
    return is_half ? from_f16(to_f16(static_cast<float>(value))) : static_cast<float>(value);
  };
  if (std::isinf(narrowed(largest))) {
    warn(warnings, "field '{}' reaches {:g}, which becomes infinite in {}{}", field, largest, type,
         is_half ? message("; use `dtype` f32") : "");
    return;
  }
  // Values that the type holds exactly lose nothing, however close together they lie.
  if (range.min == range.max || (narrowed(range.min) == range.min && narrowed(range.max) == range.max))
    return;
  const double step = is_half ? std::ldexp(1, std::max(std::ilogb(largest), kMinHalfExponent) - 10)
                              : std::ldexp(1, std::ilogb(largest) - 23);
  if (range.max - range.min >= kMinSteps * step) return;
  warn(warnings,
       "{} is too coarse for field '{}': its values lie within {:.3g} of each other, near {:g}, where {} has "
       "steps of {:g}",
       type, field, range.max - range.min, largest, type, step);
}

}  // namespace tensorprep
