#include "lib/recipes/image/regions.hpp"

#include <algorithm>
#include <cmath>

#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/recipes/image/views.hpp"

namespace tensorprep {
namespace {

void add_region(RowPlan& plan, const ImageRecipeSettings& settings, Size picture, PixelFormat format,
                const Region& region) {
  const Rect crop = region.crop.value_or(Rect{0, 0, picture.width, picture.height});
  require(crop.left >= 0 && crop.top >= 0 && crop.width > 0 && crop.height > 0 &&
              crop.width <= picture.width - crop.left && crop.height <= picture.height - crop.top,
          "{}x{} at {},{} is not inside the picture of {}x{}", crop.width, crop.height, crop.left, crop.top,
          picture.width, picture.height);
  std::optional<ImageRecipeSettings> own;
  if (region.filter) {
    own.emplace(settings).image.filter = *region.filter;
    validate(*own);
  }
  require(!region.flip || (!settings.views && !settings.patches), "`views` and `patches` cannot be flipped");
  RowMaker maker(own ? *own : settings, format, crop, plan);
  if (!settings.views) {
    maker.add_row(maker.whole(), region.resized);
    plan.groups.back().rows.back().region.flip = region.flip;
    return;
  }
  require(!region.resized, "`views` choose their own sizes");
  require(!is_float(format), "f32 pixels have no `views`");
  value_named(view_rules(), settings.views.name).apply(settings.views, maker);
}

void share_one_canvas(RowPlan& plan, const ImageSettings& settings, Size canvas) {
  const Size first = plan.groups.front().rows.front().region.placement.canvas;
  for (const RowGroup& group : plan.groups) {
    for (const Step& row : group.rows) {
      const Size own = row.region.placement.canvas;
      require(own == first || settings.pad_to_largest,
              "its regions give {}x{} and {}x{}, which cannot be rows of one tensor; {}", first.width,
              first.height, own.width, own.height, stacking_advice(settings));
      canvas = {std::max(canvas.width, own.width), std::max(canvas.height, own.height)};
    }
  }
  require(pixel_count(canvas) <= kMaxImagePixels, "a tensor of {}x{} pixels is too large", canvas.width,
          canvas.height);
  for (RowGroup& group : plan.groups) {
    for (Step& row : group.rows) row.region.placement.canvas = canvas;
  }
}

/// Makes `to_source` start in the flipped canvas, and end in the picture that the region was cut from.
PlacedRegion leading_out_of_crop(PlacedRegion region) {
  std::array<double, 9>& matrix = region.placement.to_source;
  if (region.flip) {
    // A warp's coordinates are those of pixels, and the other filters' are those of the edges between pixels.
    matrix[2] += matrix[0] * (region.placement.canvas.width - (traits_of(region.filter).is_warp ? 1 : 0));
    matrix[0] = -matrix[0];
  }
  // Adding 0 would turn the -0 of a whole picture's record into 0.
  if (region.crop.left != 0) matrix[2] += region.crop.left;
  if (region.crop.top != 0) matrix[5] += region.crop.top;
  return region;
}

/// Describes a row of a stage as if it had been made from the stage's source in one resize.
PlacedRegion through_stage(const PlacedRegion& row, const PlacedRegion& stage) {
  PlacedRegion joined = stage;
  Placement& place = joined.placement;
  place.canvas = row.placement.canvas;
  std::array<double, 9>& matrix = place.to_source;
  const std::array<double, 9>& inner = row.placement.to_source;
  matrix = {matrix[0] * inner[0],
            0,
            matrix[0] * inner[2] + matrix[2],
            0,
            matrix[4] * inner[4],
            matrix[4] * inner[5] + matrix[5],
            0,
            0,
            1};
  const auto pixels = [](double length) { return static_cast<int>(std::lround(length)); };
  place.resized = {pixels(place.source.width / matrix[0]), pixels(place.source.height / matrix[4])};
  place.left = pixels((stage.crop.left - matrix[2]) / matrix[0]);
  place.top = pixels((stage.crop.top - matrix[5]) / matrix[4]);
  return joined;
}

/// The first source pixel that a canvas needs along one axis, and the end of those. `scale` and `offset` lead
/// from the canvas into a crop of this start and length.
std::pair<int, int> needed_range(double scale, double offset, int canvas, int start, int length) {
  // Lanczos has the widest window, of three pixels each way, and a window grows as the picture shrinks.
  const double reach = 3 * std::max(scale, 1.0) + 1;
  const double first = std::clamp(std::floor(offset - reach), 0.0, length - 1.0);
  const double end = std::clamp<double>(std::ceil(offset + scale * canvas + reach), first + 1, length);
  return {start + static_cast<int>(first), start + static_cast<int>(end)};
}

}  // namespace

Rect RowPlan::source_window() const {
  std::pair columns(INT32_MAX, 0);
  std::pair lines(INT32_MAX, 0);
  const auto widen = [](std::pair<int, int>& range, std::pair<int, int> more) {
    range = {std::min(range.first, more.first), std::max(range.second, more.second)};
  };
  const auto include = [&](const Step& step) {
    if (step.stage >= 0) return;
    const Rect& crop = step.region.crop;
    const Placement& place = step.region.placement;
    widen(columns,
          needed_range(place.to_source[0], place.to_source[2], place.canvas.width, crop.left, crop.width));
    widen(lines,
          needed_range(place.to_source[4], place.to_source[5], place.canvas.height, crop.top, crop.height));
  };
  std::ranges::for_each(stages, include);
  for (const RowGroup& group : groups) std::ranges::for_each(group.rows, include);
  return {columns.first, lines.first, columns.second - columns.first, lines.second - lines.first};
}

std::vector<PlacedRegion> RowPlan::regions() const {
  std::vector<PlacedRegion> all;
  for (const RowGroup& group : groups) {
    for (const Step& row : group.rows) {
      PlacedRegion& region = all.emplace_back(leading_out_of_crop(row.region));
      for (int stage = row.stage; stage >= 0; stage = stages[stage].stage)
        region = through_stage(region, leading_out_of_crop(stages[stage].region));
    }
  }
  return all;
}

std::string stacking_advice(const ImageSettings& settings) {
  return settings.framing == Framing::letterbox ? message("give `size` without `stride`, or `pad-to-largest`")
                                                : message("give `size` or `crop`");
}

RowPlan plan_rows(const ImageRecipeSettings& settings, Size picture, PixelFormat format,
                  std::span<const Region> regions, Size min_canvas) {
  check_region_limit(regions.size());
  require(!is_float(format) || !settings.converts_by_table(),
          "f32 pixels have no `multiplier-f64` or `second-std`");
  RowPlan plan;
  if (regions.empty()) add_region(plan, settings, picture, format, {});
  std::size_t rows = 0;
  for (const Region& region : regions) {
    explained(fmt::format("region {}", plan.groups.size()),
              [&] { add_region(plan, settings, picture, format, region); });
    rows += plan.groups.back().rows.size();
    require(rows <= kMaxRegions, "its regions have more than {} views", kMaxRegions);
  }
  if (!settings.patches && !settings.makes_pictures) share_one_canvas(plan, settings.image, min_canvas);
  return plan;
}

}  // namespace tensorprep
