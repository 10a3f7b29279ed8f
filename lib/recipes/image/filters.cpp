#include "lib/recipes/image/filters.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tensorprep {
namespace {

template <Method kMethod, AxisTable (*kTable)(const Axis&)>
Resizer always(const Axis& /*horizontal*/, const Axis& /*vertical*/) {
  return {kMethod, kTable};
}

bool shrinks_by_whole_blocks(const Axis& axis) {
  const double step = axis.opencv_step();
  return std::abs(step - std::nearbyint(step)) < std::numeric_limits<double>::epsilon();
}

/// OpenCV's INTER_AREA is three algorithms, and the two ratios decide which one runs.
Resizer area_resizer(const Axis& horizontal, const Axis& vertical) {
  if (horizontal.resized > horizontal.source || vertical.resized > vertical.source)
    return {Method::linear, enlarging_area_table};
  if (shrinks_by_whole_blocks(horizontal) && shrinks_by_whole_blocks(vertical))
    return {Method::box, box_table};
  return {Method::area, area_table};
}

constexpr auto kFilters = std::to_array<FilterTraits>({
    {.filter = Filter::cv_linear, .name = "cv-linear", .resizer = always<Method::linear, linear_table>},
    {.filter = Filter::pil_bilinear,
     .name = "pil-bilinear",
     .resizer = always<Method::convolve, pillow_bilinear_table>,
     .follows_pillow = true},
    {.filter = Filter::pil_bicubic,
     .name = "pil-bicubic",
     .resizer = always<Method::convolve, pillow_bicubic_table>,
     .follows_pillow = true},
    {.filter = Filter::cv_area, .name = "cv-area", .resizer = area_resizer, .max_averaged_log2 = 23},
    {.filter = Filter::cv_nearest, .name = "cv-nearest", .resizer = always<Method::linear, nearest_table>},
    {.filter = Filter::affine,
     .name = "affine",
     .resizer = always<Method::affine, affine_table>,
     .is_warp = true},
    {.filter = Filter::torch_bilinear,
     .name = "torch-bilinear",
     .resizer = always<Method::convolve, torch_bilinear_table>},
    {.filter = Filter::torch_bicubic,
     .name = "torch-bicubic",
     .resizer = always<Method::convolve, torch_bicubic_table>},
    {.filter = Filter::pil_lanczos,
     .name = "pil-lanczos",
     .resizer = always<Method::convolve, pillow_lanczos_table>,
     .follows_pillow = true},
    {.filter = Filter::cv_cubic,
     .name = "cv-cubic",
     .resizer = always<Method::cubic, opencv_cubic_table>,
     .depends_on_channel_order = true},
    {.filter = Filter::pil_nearest,
     .name = "pil-nearest",
     .resizer = always<Method::linear, pillow_nearest_table>},
    {.filter = Filter::torch_nearest,
     .name = "torch-nearest",
     .resizer = always<Method::linear, torch_nearest_table>},
    {.filter = Filter::torch_float_bilinear,
     .name = "torch-float-bilinear",
     .resizer = always<Method::real, real_bilinear_table>,
     .resizes_floats = true},
    {.filter = Filter::torch_float_bicubic,
     .name = "torch-float-bicubic",
     .resizer = always<Method::real, real_bicubic_table>,
     .resizes_floats = true},
});

}  // namespace

std::span<const FilterTraits> all_filters() { return kFilters; }

const FilterTraits& traits_of(Filter filter) {
  const auto* found = std::ranges::find(kFilters, filter, &FilterTraits::filter);
  require<SettingError>(found != kFilters.end(), "there is no filter number {}", static_cast<int>(filter));
  return *found;
}

Names<Filter> filter_names() {
  Names<Filter> names;
  for (const FilterTraits& traits : kFilters) names.push_back({traits.name, traits.filter});
  std::ranges::sort(names, {}, &Named<Filter>::value);
  return names;
}

}  // namespace tensorprep
