#include "lib/recipes/mask/paired_picture.hpp"

#include <utility>

namespace tensorprep {

MaskReport report_of_image(const Sample& sample, const MaskSettings& settings, Warnings& warnings) {
  const Size stated = sample.labels->size;
  if (!sample.content) return {.image_id = sample.labels->image_id, .size = stated};

  ImageReading reading = reading_of(settings.pictures);
  reading.max_pixels = settings.max_pixels;
  ImageHeader header;
  int tag = 1;
  explained("its picture " + sample.key, [&] {
    const FileView file(*sample.content);
    header = read_image_header(file, reading);
    tag = std::exchange(reading.apply_exif, true) ? header.orientation
                                                  : read_image_header(file, reading).orientation;
  });
  const Size size = header.size();
  const bool is_turned = header.orientation != 1;
  if (stated != Size{} && stated != size) {
    std::string cause;
    if (stated == Size{size.height, size.width} && swaps_axes(tag)) {
      cause = is_turned ? message(" once its EXIF tag has turned it; `exif` ignore leaves it as it is stored")
                        : message(" as it is stored; `exif` apply turns it as its tag says");
    }
    fail("its labels are for {}x{}, and its picture {} is {}x{}{}", stated.width, stated.height, sample.key,
         size.width, size.height, cause);
  }
  // Where the sizes cannot show it, labels that were drawn the other way up would go unnoticed.
  const bool sizes_tell = stated != Size{} && swaps_axes(tag) && size.width != size.height;
  if (tag != 1 && !sizes_tell && is_turned != settings.traits().is_drawn_upright) {
    hint(warnings,
         "its picture has the EXIF orientation {}, which these settings {}; if its labels were drawn on the "
         "{} "
         "picture, give `exif` {} for both the pictures and the masks",
         tag, is_turned ? "apply" : "ignore", is_turned ? "stored" : "upright",
         is_turned ? "ignore" : "apply");
  }
  return {.image_id = sample.labels->image_id,
          .size = size,
          .picture = sample.key,
          .orientation = header.orientation};
}

}  // namespace tensorprep
