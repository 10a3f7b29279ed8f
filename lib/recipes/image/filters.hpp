#pragma once

// The one table of filters. Code elsewhere asks for a trait, and never for a filter by name.

#include <span>

#include "lib/common/named.hpp"
#include "lib/recipes/image/tables.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// The kernels' arithmetic for one resize, and what makes the weights of each axis.
struct Resizer {
  Method method;
  AxisTable (*table)(const Axis&);
};

struct FilterTraits {
  Filter filter;
  std::string_view name;
  Resizer (*resizer)(const Axis& horizontal, const Axis& vertical);

  /// It samples at `x / scale`, with one f32 scale for both axes of a letterbox, and never rounds to 8 bits.
  /// So it has no u8 output and no crop, and it applies even if the size stays the same.
  bool is_warp = false;

  /// It resizes in floats, with or without antialiasing, and so takes f32 pixels too.
  bool resizes_floats = false;

  /// It resizes one axis after the other, in the order that the chosen version of Pillow would.
  bool follows_pillow = false;

  /// Its result depends on the order in which the loader holds the channels.
  bool depends_on_channel_order = false;

  /// If not 0, at most 2 to this power of pixels may be averaged into one. Past that, the reference's own sum
  /// overflows.
  int max_averaged_log2 = 0;

  [[nodiscard]] bool gives_levels() const { return !is_warp && !resizes_floats; }
};

/// In the order in which `match` tries them, which is the most common first.
std::span<const FilterTraits> all_filters();

/// @throws SettingError if the value is none of the enumerators.
const FilterTraits& traits_of(Filter filter);

Names<Filter> filter_names();

}  // namespace tensorprep
