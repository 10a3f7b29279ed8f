#include "lib/recipes/image/views.hpp"

#include <cmath>

#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/tile_grids.hpp"

namespace tensorprep {
namespace {

Size target_of(const RowMaker& picture) {
  const ImageSettings& image = picture.settings.image;
  return image.size.value_or(Size{image.short_side, image.short_side});
}

enum class Thumbnail { first, last };

/// Stretches the picture over a grid of tiles. Where there are several, the whole picture is one more row.
template <Size (*kGrid)(const RuleCall&, Size picture, Size tile), Thumbnail kThumbnail = Thumbnail::last>
void stretched_tiles(const RuleCall& call, RowMaker& picture) {
  const Size tile = target_of(picture);
  const RealSize grid = real_size(kGrid(call, picture.size(), tile));
  const Size canvas = whole_size({grid.width * tile.width, grid.height * tile.height});
  RowMaker unchanged = picture;
  if (canvas != tile && kThumbnail == Thumbnail::first) unchanged.add_row(unchanged.whole());
  picture.add_tiles(canvas, canvas, tile);
  if (canvas != tile && kThumbnail == Thumbnail::last) unchanged.add_row(unchanged.whole());
}

void llava_next(const RuleCall& /*call*/, RowMaker& picture) {
  const Size target = target_of(picture);
  require(target.width != 0, "llava-next needs `size` or `short-side`");
  picture.add_row(picture.whole(), target);
  const RealSize source = real_size(picture.size());
  const RealSize canvas = real_size(best_canvas(picture.settings.canvases, picture.size()));
  const RealSize scale{canvas.width / source.width, canvas.height / source.height};
  RealSize resized = canvas;
  if (scale.width < scale.height) {
    resized.height = std::min(std::ceil(source.height * scale.width), canvas.height);
  } else {
    resized.width = std::min(std::ceil(source.width * scale.height), canvas.width);
  }
  const int side = picture.settings.image.crop.value_or(target).height;
  picture.add_tiles(whole_size(resized), whole_size(canvas), {side, side});
}

void resize(RowMaker& picture, RealSize size) {
  const Size resized = whole_size({std::max(size.width, 1.0), std::max(size.height, 1.0)});
  picture.add_stage(resized, resized);
}

void smolvlm(const RuleCall& call, RowMaker& picture) {
  constexpr double kLongest = 4096;
  if (const double longest = call.real("longest"); longest != 0) {
    RealSize size = with_long_side(real_size(picture.size()), longest);
    double& other = picture.size().width >= picture.size().height ? size.height : size.width;
    other = std::max(other + std::fmod(other, 2), 1.0);
    resize(picture, std::max(size.width, size.height) > kLongest ? with_long_side(size, kLongest) : size);
  }
  const Size tile = target_of(picture);
  if (call.whole("whole") == 0) {
    const auto in_tiles = [&](double side) { return std::ceil(side / tile.width) * tile.width; };
    const RealSize source = real_size(picture.size());
    const RealSize size = with_long_side(source, in_tiles(std::max(source.width, source.height)));
    resize(picture, {in_tiles(size.width), in_tiles(size.height)});
    if (picture.size() != tile) picture.add_tiles(picture.size(), picture.size(), tile);
  }
  picture.add_row(picture.whole());
}

/// Gemma 3 looks at a long picture whole, and then at its parts.
void pan_and_scan(const RuleCall& call, RowMaker& picture) {
  picture.add_row(picture.whole());
  const Size size = picture.size();
  const bool is_wide = size.width >= size.height;
  const int length = is_wide ? size.width : size.height;
  const int breadth = is_wide ? size.height : size.width;
  const double aspect = static_cast<double>(length) / breadth;
  const int wanted = std::min(length / call.whole("min-side"), static_cast<int>(std::floor(aspect + 0.5)));
  const int count = std::min(std::max(wanted, 2), call.whole("max"));
  const int step = ceil_div(length, count);
  if (aspect < call.real("min-ratio") || std::min(step, breadth) < call.whole("min-side")) return;
  for (int index = 0; index < count; ++index) {
    const int start = index * step;
    const int part = std::min(step, length - start);
    picture.add_row(is_wide ? Rect{start, 0, part, breadth} : Rect{0, start, breadth, part});
  }
}

void quarters(const RuleCall& /*call*/, RowMaker& picture) {
  const auto [width, height] = picture.size();
  for (const auto& [top, rows] : {std::pair(0, height / 2), {height / 2, height - height / 2}}) {
    picture.add_row({0, top, width / 2, rows});
    picture.add_row({width / 2, top, width - width / 2, rows});
  }
  picture.add_row(picture.whole());
}

/// LLaVA 1.5 pads before it resizes, so the padding is blended into the picture's edge.
void square(const RuleCall& /*call*/, RowMaker& picture) {
  const int side = std::max(picture.size().width, picture.size().height);
  picture.add_stage(picture.size(), {side, side});
  picture.add_row(picture.whole());
}

/// Crops first. The crop is to the short side as `size` is to `width` and `height`.
void perceiver(const RuleCall& call, RowMaker& picture) {
  const auto [width, height] = picture.size();
  const Size target = target_of(picture);
  require(target.width <= call.whole("width") && target.height <= call.whole("height"),
          "perceiver's width and height must be at least `size`");
  const Size crop{static_cast<int>(target.width / call.real("width") * std::min(width, height)),
                  static_cast<int>(target.height / call.real("height") * std::min(width, height))};
  picture.add_row({(width - crop.width) / 2, (height - crop.height) / 2, crop.width, crop.height});
}

/// Resizes the short side to the canvas's, and then shrinks the result once more to fit.
void donut(const RuleCall& /*call*/, RowMaker& picture) {
  const Size canvas = target_of(picture);
  resize(picture,
         real_size(resized_size({.short_side = std::min(canvas.width, canvas.height)}, picture.size())));
  const RealSize source = real_size(picture.size());
  RealSize size{std::min<double>(source.width, canvas.width), std::min<double>(source.height, canvas.height)};
  if (source.height > source.width) size.width = std::floor(source.width * size.height / source.height);
  if (source.width > source.height) size.height = std::floor(source.height * size.width / source.width);
  picture.add_centred_row(whole_size(size), canvas);
}

/// The canvas of a rectangular batch of one follows from the picture's proportions, with half a stride added.
void ultralytics_val(const RuleCall& call, RowMaker& picture) {
  const RealSize source = real_size(picture.size());
  const double side = std::max(target_of(picture).width, target_of(picture).height);
  const double scale = side / std::max(source.width, source.height);
  const auto resized = [&](double length) { return std::min(std::ceil(length * scale), side); };
  const double stride = call.real("stride");
  const auto framed = [&](double share) {
    return std::ceil(std::min(share, 1.0) * side / stride + 0.5) * stride;
  };
  const double aspect = source.height / source.width;
  picture.add_centred_row(whole_size({resized(source.width), resized(source.height)}),
                          whole_size({framed(1 / aspect), framed(aspect)}));
}

/// PaddleOCR pads a tiny picture before it applies its size rule.
void paddleocr(const RuleCall& /*call*/, RowMaker& picture) {
  constexpr int kLeast = 32;
  const Size size = picture.size();
  if (size.width + size.height < 2 * kLeast)
    picture.add_stage(size, {std::max(size.width, kLeast), std::max(size.height, kLeast)},
                      Alignment::top_left);
  picture.add_row(picture.whole());
}

}  // namespace

const Names<ViewRule>& view_rules() {
  static const Names<ViewRule> rules{
      {"cohere2", {"max=12", Target::size, stretched_tiles<grid_of_least_scaling>}},
      {"donut", {"", Target::size, donut}},
      {"internvl", {"min=1,max=12", Target::size, stretched_tiles<grid_of_nearest_aspect>}},
      {"llava-next", {"", Target::any, llava_next, true}},
      {"ovis2", {"max=12", Target::size, stretched_tiles<covering_grid, Thumbnail::first>}},
      {"paddleocr", {"", Target::any, paddleocr}},
      {"pan-and-scan", {"min-side=256,max=4,min-ratio=1.2", Target::any, pan_and_scan}},
      {"perceiver", {"width=256,height=256", Target::size, perceiver}},
      {"quarters", {"", Target::any, quarters}},
      {"smolvlm", {"longest=0,whole=0", Target::size, smolvlm}},
      {"square", {"", Target::any, square}},
      {"ultralytics-val", {"stride=32", Target::size, ultralytics_val}}};
  return rules;
}

}  // namespace tensorprep
