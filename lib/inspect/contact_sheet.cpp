#include <algorithm>
#include <cmath>

#include "lib/inspect/preview.hpp"
#include "lib/recipes/image/geometry.hpp"

namespace tensorprep {
namespace {

constexpr int kLongestThumbnail = 320;
constexpr int kMinThumbnail = 84;
constexpr int kGap = 4;
constexpr std::uint8_t kBackground = 255;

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

Picture contact_sheet(std::span<const Picture> thumbnails) {
  Size cell;
  for (const Picture& picture : thumbnails)
    cell = {std::max(cell.width, picture.size.width + kGap),
            std::max(cell.height, picture.size.height + kGap)};
  const auto count = static_cast<int>(thumbnails.size());
  const int columns = count <= 4 ? count : static_cast<int>(std::ceil(std::sqrt(count)));
  const Size size{columns * cell.width - kGap, (count + columns - 1) / columns * cell.height - kGap};
  const Bytes sheet(3 * pixel_count(size));
  std::fill_n(sheet.data(), sheet.size(), kBackground);
  for (int index = 0; index < count; ++index) {
    const Picture& picture = thumbnails[index];
    const std::size_t row_bytes = std::size_t{3} * picture.size.width;
    const int left = index % columns * cell.width;
    const int top = index / columns * cell.height;
    for (std::size_t y = 0; y < static_cast<std::size_t>(picture.size.height); ++y)
      std::copy_n(picture.pixels.data() + y * row_bytes, row_bytes,
                  sheet.data() + 3 * ((top + y) * size.width + left));
  }
  return {sheet, size};
}

}  // namespace tensorprep
