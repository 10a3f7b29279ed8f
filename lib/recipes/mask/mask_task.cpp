#include "lib/recipes/mask/mask_task.hpp"

#include "lib/recipes/image/augmentation.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/slices.hpp"
#include "lib/recipes/mask/paired_picture.hpp"

namespace tensorprep {

MaskTask::MaskTask(const MaskRecipe& recipe, const Sample& sample, const Planning& planning)
    : recipe_(recipe), settings_(recipe.settings), labels_(sample.labels) {
  result.report = report_of_image(sample, settings_, result.warnings);
  size_ = report().size;
  canvases_ = {size_};
  if (settings_.is_placed) {
    // These are the image recipe's own steps, so both get the same slices and the same random crop.
    const ImageRecipeSettings& pictures = settings_.pictures;
    std::vector<Region> cut = regions_of(pictures, size_, {.regions = sample.regions});
    augment(cut, pictures, size_, sample.position.value_or(0));
    const Shape padded = planning.padded_shape.value_or(Shape(3));
    rows_ = plan_rows(pictures, size_, PixelFormat::rgb, cut,
                      {static_cast<int>(padded[2]), static_cast<int>(padded[1])});
    canvases_.clear();
    double bytes = 0;
    for (const PlacedRegion& region : report().regions = rows_->regions()) {
      const Size canvas = canvases_.emplace_back(region.placement.canvas);
      check_pixel_limit(canvas.width, canvas.height, settings_.max_pixels);
      bytes += static_cast<double>(bytes_of(canvas));
    }
    check_result_limit(bytes);
    report().was_cut = pictures.cuts_regions();
    report().was_augmented = pictures.augmentation.is_on();
    // A picture in which nothing was found has no rows, and its array keeps the other axes.
    if (pictures.boxes && cut.empty()) {
      rows_ = RowPlan();
      report().regions.clear();
    }
  }
  describe_array();
}

void MaskTask::describe_array() {
  if (recipe_.encodes_png) return;
  result.arrays = {{mask_info(canvases_.front())}};
  Shape& shape = result.arrays[0].info.shape;
  shape.insert(shape.begin(), rows_ ? std::ssize(report().regions) : 1);
}

std::uint64_t MaskTask::memory() const {
  std::uint64_t bytes = bytes_of(size_);
  if (rows_) {
    for (const Size canvas : canvases_) bytes += bytes_of(canvas);
    for (const Step& stage : rows_->stages) bytes += bytes_of(stage.region.placement.canvas);
  }
  return labels_->memory + 3 * bytes;
}

void MaskTask::pick_objects() {
  drawn_ = recipe_.picker.pick(*labels_, size_, result.warnings);
  report().objects = drawn_.objects.size();
  report().skipped = drawn_.skipped;
}

Bytes MaskTask::placed(const Bytes& mask) const {
  return rows_ ? place_mask(mask.data(), size_, *rows_, recipe_.sampling) : mask;
}

void MaskTask::take_rows(const Bytes& pixels) {
  if (!recipe_.encodes_png) {
    result.arrays[0].data = pixels;
    return;
  }
  const std::uint8_t* next = pixels.data();
  for (const Size canvas : canvases_) {
    result.files.push_back({mask_info(canvas), encode_mask_png(next, canvas, recipe_.png_pixels())});
    next += bytes_of(canvas);
  }
}

std::size_t MaskTask::bytes_of(Size size) const { return pixel_count(size) * recipe_.paint.pixel_bytes; }

ArrayInfo MaskTask::mask_info(Size size) const {
  return {"mask", recipe_.paint.pixel_bytes == 1 ? Element::u8 : Element::u16, {size.height, size.width}};
}

}  // namespace tensorprep
