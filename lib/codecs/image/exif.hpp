#pragma once

// The two loaders look for a picture's orientation in different places, and read an unusual entry
// differently. Each function gives a value from 1 to 8, and 1 where its loader leaves the picture as it is.

#include <span>
#include <string_view>
#include "lib/codecs/image/tiff_tags.hpp"

namespace tensorprep {

/// What comes before the TIFF structure in a JPEG's segment. Some writers put it into other formats too.
constexpr std::string_view kExifPrefix("Exif\0\0", 6);

/// As `ImageOps.exif_transpose`. `exif` may have the prefix. The XMP packet counts if `exif` has no
/// orientation.
int pillow_orientation(std::string_view exif, std::string_view xmp);
int pillow_orientation(std::span<const TiffEntry> exif, std::string_view xmp);

/// As `cv2.imdecode`. Each of `blocks` must be a TIFF structure without the prefix, and the first orientation
/// counts.
int opencv_orientation(std::span<const std::string_view> blocks);

inline int valid_orientation(double value) {
  return value >= 1 && value <= 8 && value == static_cast<int>(value) ? static_cast<int>(value) : 1;
}

}  // namespace tensorprep
