#include "lib/codecs/image/exif.hpp"

namespace tensorprep {
namespace {

/// The value is an attribute or an element, as the writer pleased.
int xmp_orientation(std::string_view xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  for (std::size_t at = xmp.find(kName); at != std::string_view::npos; at = xmp.find(kName)) {
    xmp.remove_prefix(at + kName.size());
    for (const std::string_view opening : {"=\"", ">"}) {
      const char digit = xmp.starts_with(opening) && xmp.size() > opening.size() ? xmp[opening.size()] : ' ';
      if (digit >= '0' && digit <= '9') return valid_orientation(digit - '0');
    }
  }
  return 1;
}

}  // namespace

int pillow_orientation(std::string_view exif, std::string_view xmp) {
  while (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  return pillow_orientation(tiff_entries(exif), xmp);
}

int pillow_orientation(std::span<const TiffEntry> exif, std::string_view xmp) {
  std::optional<int> orientation;
  for (const TiffEntry& entry : exif) {
    if (entry.is_cut_off) break;
    // Any type will do whose value equals a number in Python. A BYTE becomes a string of bytes, which does
    // not.
    if (entry.tag == TiffTag::orientation && !entry.data.empty())
      orientation = entry.is_bytes ? 1 : valid_orientation(entry.number.value_or(1));
  }
  return orientation ? *orientation : xmp_orientation(xmp);
}

int opencv_orientation(std::span<const std::string_view> blocks) {
  for (const std::string_view block : blocks) {
    for (const TiffEntry& entry : tiff_entries(block)) {
      if (entry.tag == TiffTag::orientation) return valid_orientation(entry.as_short);
      // Of the tags that can come before it, OpenCV reads only these three, and gives up at a damaged one.
      if (entry.is_cut_off && entry.tag >= TiffTag::description && entry.tag <= TiffTag::model) break;
    }
  }
  return 1;
}

}  // namespace tensorprep
