#pragma once

// The first directory of a TIFF structure: a whole TIFF file, or the EXIF data inside another.

#include <cstdint>
#include <optional>
#include <string_view>

namespace tensorprep {

enum class TiffTag : std::uint16_t {
  width = 256,
  height = 257,
  bits_per_sample = 258,
  photometric = 262,
  orientation = 274,
  samples_per_pixel = 277,
  tile_width = 322,
  extra_samples = 338,
};

/// The tag's first value; none if the tag is absent or the structure is damaged.
std::optional<std::uint64_t> tiff_tag(std::string_view tiff, TiffTag tag);

/// From 1 to 8; 1 if there is no valid one. `exif` may begin with "Exif\0\0".
int exif_orientation(std::string_view exif);

}  // namespace tensorprep
