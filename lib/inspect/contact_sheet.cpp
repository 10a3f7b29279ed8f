#include <algorithm>
#include <cmath>

#include "lib/inspect/lettering.hpp"
#include "lib/inspect/preview.hpp"
#include "lib/recipes/image/geometry.hpp"

namespace tensorprep {
namespace {

constexpr int kLongestThumbnail = 320;
constexpr int kMinThumbnail = 84;
constexpr int kGap = 4;

}  // namespace

Picture thumbnail_of(const Picture& picture) {
  const int longest = std::max(picture.size.width, picture.size.height);
  const double scale =
      longest > kLongestThumbnail ? 1.0 * kLongestThumbnail / longest : std::max(kMinThumbnail / longest, 1);
  const auto side = [scale](int length) {
    return std::max(static_cast<int>(std::lround(length * scale)), 1);
  };
  const Size size{side(picture.size.width), side(picture.size.height)};
  const ImageSettings settings{.size = size,
                               .filter = scale > 1 ? Filter::cv_nearest : Filter::cv_area,
                               .layout = Layout::nhwc,
                               .dtype = DType::u8};
  const Bytes pixels(3 * pixel_count(size));
  const ImageView view = picture.view();
  preprocess_images({&view, 1}, settings,
                    {pixels.data(), pixels.size(), DType::u8, tensor_shape(settings, size, 1)});
  return {pixels, size};
}

Picture with_caption(const Picture& thumbnail, std::string_view name) {
  constexpr int kDot = 2;
  // The names of a data set's pictures differ at their ends.
  const Lettering caption(name, kLongestThumbnail / kDot - kGap, Lettering::Keep::end);
  const Size size = thumbnail.size;
  Picture cell = blank_picture(
      {std::max(size.width, kDot * (caption.width() + kGap)), size.height + kGap + kDot * Lettering::kHeight},
      kWhite);
  paste(cell, 0, 0, thumbnail);
  caption.draw(cell, 0, size.height + kGap, kDot);
  return cell;
}

Picture contact_sheet(std::span<const Picture> thumbnails) {
  Size cell;
  for (const Picture& picture : thumbnails)
    cell = {std::max(cell.width, picture.size.width + kGap),
            std::max(cell.height, picture.size.height + kGap)};
  const auto count = static_cast<int>(thumbnails.size());
  const int columns = count <= 4 ? count : static_cast<int>(std::ceil(std::sqrt(count)));
  const Size size{columns * cell.width - kGap, (count + columns - 1) / columns * cell.height - kGap};
  Picture sheet = blank_picture(size, kWhite);
  for (int index = 0; index < count; ++index)
    paste(sheet, index % columns * cell.width, index / columns * cell.height, thumbnails[index]);
  return sheet;
}

}  // namespace tensorprep
