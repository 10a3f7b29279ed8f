#include "lib/inspect/planes.hpp"

#include "lib/common/limits.hpp"

namespace tensorprep {

std::optional<ImageAxes> image_axes_of(const ArrayInfo& info, std::optional<Layout> layout) {
  constexpr std::int64_t kMaxColumns = 16;  // Of a table or of voxels, as against an image's width.
  Shape shape = info.shape;
  const std::string& name = info.name;
  // The tiles of several pictures are so many images.
  if (shape.size() == 5) shape = {shape[0] * shape[1], shape[2], shape[3], shape[4]};
  if (shape.size() < 2 || shape.size() > 4 || info.count() == 0 || name == "voxels" || name == "points" ||
      name == "coords" || name == "boxes" || name == "num_points")
    return std::nullopt;
  const auto are_channels = [](std::int64_t length) { return length == 1 || length == 3; };
  const bool is_map = name == "mask" || name == "targets" || name == "pixel_mask";
  if (shape.size() == 3 && !is_map && (are_channels(shape[0]) || are_channels(shape[2])))
    shape.insert(shape.begin(), 1);
  if (shape.size() < 4) {
    if (!is_map && shape.back() <= kMaxColumns) return std::nullopt;
    shape = {shape.size() == 3 ? shape[0] : 1, 1, shape[shape.size() - 2], shape.back()};
    layout = Layout::nchw;
  }
  const bool is_last = are_channels(shape[3]) && (layout == Layout::nhwc || !are_channels(shape[1]));
  if (is_last) shape = {shape[0], shape[3], shape[1], shape[2]};
  if (!are_channels(shape[1]) || shape[2] > kDefaultMaxPixels / shape[3]) return std::nullopt;
  return ImageAxes{shape[0],
                   static_cast<int>(shape[1]),
                   {static_cast<int>(shape[3]), static_cast<int>(shape[2])},
                   is_last ? Layout::nhwc : Layout::nchw};
}

std::optional<ImageAxes> image_axes_of(const ResultArray& array) {
  ArrayInfo info = array.info;
  if (array.format == Format::png && info.shape.size() == 2) info.name = "mask";
  return image_axes_of(
      info, array.format == Format::png || array.setting("layout") == "nhwc" ? Layout::nhwc : Layout::nchw);
}

StoredArray image_of(const StoredArray& array, const ImageAxes& axes, std::int64_t image) {
  const StoredArray batch{
      {array.info.name, array.info.element, {axes.images, static_cast<std::int64_t>(axes.image_values())}},
      array.open};
  return batch.slice(image, 1);
}

Planes::Planes(const Array& image, const ImageAxes& image_axes)
    : axes(image_axes), values(axes.image_values()) {
  const std::size_t width = info_of(image.info.element).bytes;
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = static_cast<float>(value_at(image.data.data() + at * width, image.info.element));
}

void LineFit::add(double x, double y) {
  const double from_x = x - mean_x_;
  const double from_y = y - mean_y_;
  const double share = 1 / ++count_;
  mean_x_ += from_x * share;
  mean_y_ += from_y * share;
  xx_ += from_x * (x - mean_x_);
  xy_ += from_x * (y - mean_y_);
  yy_ += from_y * (y - mean_y_);
}

}  // namespace tensorprep
