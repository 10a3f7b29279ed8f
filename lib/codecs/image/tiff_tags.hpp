#pragma once

// The first directory of a TIFF structure: a whole TIFF file, or the EXIF data inside another.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>
#include "lib/codecs/file_view.hpp"

namespace tensorprep {

enum class TiffTag : std::uint16_t {
  width = 256,
  height = 257,
  description = 270,
  make = 271,
  model = 272,
  orientation = 274,
  rows_per_strip = 278,
  tile_length = 323,
  extra_samples = 338,
  xmp = 700,
  mpf_image_count = 0xb001,
  mpf_images = 0xb002,
};

struct TiffEntry {
  TiffTag tag;
  std::string_view data;    ///< As stored: all of an XMP packet or a list of images, and else a few values.
  bool is_cut_off = false;  ///< Its values lie beyond the structure's end.
  bool is_bytes = false;    ///< Its type is BYTE, which holds strings as well as numbers.
  std::optional<double> number;  ///< Its first value, if it has one of a numeric type.
  std::uint16_t as_short = 0;  ///< What a reader finds that takes it for a SHORT without looking at its type.
};

/// As many entries as the structure holds whole; none if it is no TIFF structure.
std::vector<TiffEntry> tiff_entries(const FileView& tiff);

/// The first value of the tag's first entry, if that is a whole number from 0 to 2^53.
std::optional<std::int64_t> tiff_number(const FileView& tiff, TiffTag tag);

/// The length in bytes of each image that a JPEG's multi-picture index lists after the JPEG itself.
std::vector<std::uint64_t> mpf_image_lengths(std::string_view index);

}  // namespace tensorprep
