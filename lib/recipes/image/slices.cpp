#include "lib/recipes/image/slices.hpp"

#include <algorithm>

#include "kernels/common/host_device.hpp"
#include "lib/codecs/labels/labels.hpp"

namespace tensorprep {
namespace {

/// The slices along one axis. The last is moved back inside the picture.
struct SliceAxis {
  SliceAxis(int picture, int slice, double overlap)
      : length(std::min(slice, picture)),
        last(picture - length),
        step(slice - static_cast<int>(overlap * slice)),
        count(ceil_div<std::int64_t>(last, step) + 1) {}

  [[nodiscard]] int start(std::int64_t index) const {
    return static_cast<int>(std::min<std::int64_t>(index * step, last));
  }

  int length;
  int last;
  int step;
  std::int64_t count;
};

/// SAHI's slices, row by row. `overlap` is at least 0 and less than 1.
/// @throws InputError if there would be more than a picture may have regions.
std::vector<Region> slices_of(Size picture, Size slice, double overlap) {
  const SliceAxis columns(picture.width, slice.width, overlap);
  const SliceAxis rows(picture.height, slice.height, overlap);
  check_region_limit(columns.count * rows.count);
  std::vector<Region> slices;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    for (std::int64_t column = 0; column < columns.count; ++column)
      slices.push_back({Rect{columns.start(column), rows.start(row), columns.length, rows.length}});
  }
  return slices;
}

}  // namespace

std::vector<Region> clipped_to(Size picture, std::vector<Region> boxes) {
  for (std::size_t index = 0; index < boxes.size(); ++index) {
    const Rect box = boxes[index].crop.value_or(Rect{});
    const int left = std::max(box.left, 0);
    const int top = std::max(box.top, 0);
    const int right = std::min(box.left + box.width, picture.width);
    const int bottom = std::min(box.top + box.height, picture.height);
    require(left < right && top < bottom, "box {}, [{}, {}, {}, {}], holds no pixel of the picture of {}x{}",
            index, box.left, box.top, box.left + box.width, box.top + box.height, picture.width,
            picture.height);
    boxes[index].crop = {left, top, right - left, bottom - top};
  }
  return boxes;
}

std::vector<Region> regions_of(const ImageRecipeSettings& settings, Size picture, const Sample& sample) {
  const Size stated = sample.labels ? sample.labels->size : picture;
  require(stated == picture, "it is {}x{}, and its boxes are for a picture of {}x{}{}", picture.width,
          picture.height, stated.width, stated.height,
          stated == Size{picture.height, picture.width} ? message("; see `exif`") : "");
  if (settings.boxes) return clipped_to(picture, sample.regions);
  if (!settings.tile) return sample.regions;
  require(sample.regions.empty(), "it has regions of its own, which `tile` would replace");
  return slices_of(picture, *settings.tile, settings.tile_overlap);
}

}  // namespace tensorprep
