#include "lib/io/image/tiff_tags.hpp"

namespace tensorprep {

std::optional<std::uint64_t> tiff_tag(std::string_view tiff, TiffTag tag) {
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return std::nullopt;
  bool within = true;
  const auto number = [&](std::uint64_t offset, std::uint64_t bytes) {
    within = within && offset <= tiff.size() && bytes <= tiff.size() - offset;
    std::uint64_t value = 0;
    for (std::uint64_t at = 0; within && at < bytes; ++at) {
      value = value << 8 | static_cast<std::uint8_t>(tiff[offset + (big_endian ? at : bytes - 1 - at)]);
    }
    return value;
  };
  constexpr std::uint64_t kBigTiff = 43;
  const std::uint64_t word = number(2, 2) == kBigTiff ? 8 : 4;
  const std::uint64_t count_bytes = word == 8 ? 8 : 2;
  const std::uint64_t directory = number(word, word);
  const std::uint64_t entries = number(directory, count_bytes);
  for (std::uint64_t index = 0; within && index < entries; ++index) {
    const std::uint64_t entry = directory + count_bytes + index * (4 + 2 * word);
    if (number(entry, 2) != static_cast<std::uint64_t>(tag)) continue;
    const std::uint64_t type = number(entry + 2, 2);
    if (type != 3 && type != 4 && type != 16) return std::nullopt;  // SHORT, LONG, LONG8
    const std::uint64_t bytes = type == 16 ? 8 : 2 * (type - 2);
    const std::uint64_t field = entry + 4 + word;
    const std::uint64_t value =
        number(number(entry + 4, word) <= word / bytes ? field : number(field, word), bytes);
    if (within) return value;
  }
  return std::nullopt;
}

int exif_orientation(std::string_view exif) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  if (exif.starts_with(kPrefix)) exif.remove_prefix(kPrefix.size());
  const std::uint64_t orientation = tiff_tag(exif, TiffTag::orientation).value_or(1);
  return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
}

}  // namespace tensorprep
