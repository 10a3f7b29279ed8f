#include "lib/recipes/image/row_maker.hpp"

#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/size_rules.hpp"

namespace tensorprep {
namespace {

Placement padded(Size source, Size resized, Size canvas, Alignment align = Alignment::center) {
  return place_picture({.framing = Framing::letterbox, .size = canvas, .align = align}, source, resized);
}

/// The same resized picture, seen through one tile of its canvas.
Placement in_tile(Placement placement, Rect tile) {
  placement.canvas = {tile.width, tile.height};
  placement.left -= tile.left;
  placement.top -= tile.top;
  placement.to_source[2] += tile.left * placement.to_source[0];
  placement.to_source[5] += tile.top * placement.to_source[4];
  return placement;
}

bool shows_picture(const Placement& place) {
  return place.left < place.canvas.width && place.left + place.resized.width > 0 &&
         place.top < place.canvas.height && place.top + place.resized.height > 0;
}

}  // namespace

Placement place_by_rules(const ImageRecipeSettings& settings, Size source, std::optional<Size> resized) {
  if (!settings.size_rule && !settings.pad_to) return place_picture(settings.image, source, resized);
  if (!resized) {
    resized = settings.size_rule ? size_by_rule(settings.size_rule, settings.image, source)
                                 : resized_size(settings.image, source);
  }
  ImageSettings frame = settings.image;
  frame.size = settings.pad_to;
  return place_picture(frame, source, resized);
}

RowMaker::RowMaker(const ImageRecipeSettings& valid, PixelFormat format, Rect region, RowPlan& plan)
    : settings(valid), format_(format), picture_(region), plan_(plan), group_(plan.groups.emplace_back()) {
  group_.source = size();
}

Step RowMaker::step(Rect part, const Placement& placement) const {
  check_format(settings.image, placement, format_);
  part.left += picture_.left;
  part.top += picture_.top;
  return {{part, settings.image.filter, false, placement}, stage_};
}

void RowMaker::add(const Step& row) {
  require(group_.rows.size() < kMaxRegions, "it has more than {} views", kMaxRegions);
  group_.rows.push_back(row);
}

void RowMaker::add_stage(Size resized, Size canvas, Alignment align) {
  if (resized == size() && canvas == size()) return;
  plan_.stages.push_back(step(whole(), padded(size(), resized, canvas, align)));
  stage_ = static_cast<int>(plan_.stages.size()) - 1;
  picture_ = {0, 0, canvas.width, canvas.height};
}

void RowMaker::add_row(Rect part, std::optional<Size> resized) {
  require(part.width > 0 && part.height > 0, "one of its views would have {}x{} pixels", part.width,
          part.height);
  add(step(part, place_by_rules(settings, {part.width, part.height}, resized)));
}

void RowMaker::add_centred_row(Size resized, Size canvas) {
  add(step(whole(), padded(size(), resized, canvas)));
}

void RowMaker::add_tiles(Size resized, Size canvas, Size tile) {
  group_.tiles = {ceil_div(canvas.width, tile.width), ceil_div(canvas.height, tile.height)};
  require(pixel_count(group_.tiles) <= std::int64_t{kMaxRegions}, "it has more than {} tiles", kMaxRegions);
  const Placement uncut = padded(size(), resized, canvas);
  // Usually the settings leave a tile as it is, so that it can be resized straight from the picture.
  const Placement treated = place_by_rules(settings, tile);
  bool is_direct = treated.resized == tile && treated.canvas == tile &&
                   (resized == canvas || !settings.image.pad_after_normalize);
  std::vector<Rect> tiles;
  for (int top = 0; top < canvas.height; top += tile.height) {
    for (int left = 0; left < canvas.width; left += tile.width) {
      const Size cut{std::min(tile.width, canvas.width - left), std::min(tile.height, canvas.height - top)};
      tiles.push_back({left, top, cut.width, cut.height});
      is_direct &= cut == tile && shows_picture(in_tile(uncut, tiles.back()));
    }
  }
  if (!is_direct) add_stage(resized, canvas);
  for (const Rect& part : tiles) is_direct ? add(step(whole(), in_tile(uncut, part))) : add_row(part);
}

}  // namespace tensorprep
