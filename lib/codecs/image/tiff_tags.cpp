#include "lib/codecs/image/tiff_tags.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace tensorprep {
namespace {

enum class Coding { none, unsigned_whole, signed_whole, fraction, real };

struct FieldType {
  std::uint64_t bytes;
  Coding coding;
};

/// By TIFF's numbers: BYTE, ASCII, SHORT, LONG, RATIONAL, SBYTE, UNDEFINED, SSHORT, SLONG, SRATIONAL, FLOAT,
/// DOUBLE, IFD and, as 16, LONG8.
constexpr std::array<FieldType, 17> kFieldTypes{{{0, Coding::none},
                                                 {1, Coding::unsigned_whole},
                                                 {1, Coding::none},
                                                 {2, Coding::unsigned_whole},
                                                 {4, Coding::unsigned_whole},
                                                 {8, Coding::fraction},
                                                 {1, Coding::signed_whole},
                                                 {1, Coding::none},
                                                 {2, Coding::signed_whole},
                                                 {4, Coding::signed_whole},
                                                 {8, Coding::fraction},
                                                 {4, Coding::real},
                                                 {8, Coding::real},
                                                 {4, Coding::unsigned_whole},
                                                 {0, Coding::none},
                                                 {0, Coding::none},
                                                 {8, Coding::unsigned_whole}}};

std::uint64_t whole_number(std::string_view bytes, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at)
    value = value << 8 | static_cast<std::uint8_t>(bytes[big_endian ? at : bytes.size() - 1 - at]);
  return value;
}

std::optional<double> first_number(std::string_view data, const FieldType& type, bool big_endian) {
  if (data.empty() || type.coding == Coding::none) return std::nullopt;
  const std::uint64_t bits = whole_number(data.substr(0, type.bytes), big_endian);
  if (type.coding == Coding::fraction) {
    const std::uint64_t denominator = whole_number(data.substr(4, 4), big_endian);
    if (denominator == 0) return std::nullopt;
    return static_cast<double>(whole_number(data.substr(0, 4), big_endian)) /
           static_cast<double>(denominator);
  }
  if (type.coding == Coding::real)
    return type.bytes == 8 ? std::bit_cast<double>(bits)
                           : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const bool is_negative = type.coding == Coding::signed_whole && bits >> (8 * type.bytes - 1) != 0;
  return static_cast<double>(bits) - (is_negative ? std::ldexp(1, static_cast<int>(8 * type.bytes)) : 0);
}

}  // namespace

std::vector<TiffEntry> tiff_entries(const FileView& tiff) {
  const bool big_endian = tiff.substr(0, 2) == "MM";
  const auto holds = [&](std::uint64_t offset, std::uint64_t bytes) {
    return offset <= tiff.size() && bytes <= tiff.size() - offset;
  };
  const auto number = [&](std::uint64_t offset, std::uint64_t bytes) {
    return holds(offset, bytes) ? whole_number(tiff.substr(offset, bytes), big_endian) : 0;
  };
  constexpr std::uint64_t kClassicTiff = 42;
  constexpr std::uint64_t kBigTiff = 43;
  const std::uint64_t version = number(2, 2);
  if ((!big_endian && tiff.substr(0, 2) != "II") || (version != kClassicTiff && version != kBigTiff))
    return {};
  const std::uint64_t word = version == kBigTiff ? 8 : 4;
  const std::uint64_t count_bytes = version == kBigTiff ? 8 : 2;
  const std::uint64_t entry_bytes = 4 + 2 * word;
  const std::uint64_t directory = number(word, word);
  const std::uint64_t count = std::min<std::uint64_t>(number(directory, count_bytes), UINT16_MAX);
  std::vector<TiffEntry> entries;
  for (std::uint64_t at = directory + count_bytes; entries.size() < count && holds(at, entry_bytes);
       at += entry_bytes) {
    const std::uint64_t type_number = number(at + 2, 2);
    const FieldType& type = kFieldTypes[type_number < kFieldTypes.size() ? type_number : 0];
    const std::uint64_t bytes = std::min<std::uint64_t>(number(at + 4, word), tiff.size() + 1) * type.bytes;
    const std::uint64_t field = at + 4 + word;
    const std::uint64_t offset = bytes <= word ? field : number(field, word);
    const auto tag = static_cast<TiffTag>(number(at, 2));
    const std::uint64_t wanted =
        tag == TiffTag::xmp || tag == TiffTag::mpf_images ? bytes : std::min<std::uint64_t>(bytes, 8);
    const std::string_view data = holds(offset, bytes) ? tiff.substr(offset, wanted) : "";
    entries.push_back({tag, data, !holds(offset, bytes), type_number == 1,
                       first_number(data, type, big_endian), static_cast<std::uint16_t>(number(field, 2))});
  }
  return entries;
}

std::optional<std::int64_t> tiff_number(const FileView& tiff, TiffTag tag) {
  for (const TiffEntry& entry : tiff_entries(tiff)) {
    if (entry.tag != tag) continue;
    const double number = entry.number.value_or(-1);
    if (number >= 0 && number <= 0x1p53 && number == std::floor(number))
      return static_cast<std::int64_t>(number);
    break;
  }
  return std::nullopt;
}

std::vector<std::uint64_t> mpf_image_lengths(std::string_view index) {
  constexpr std::size_t kImageBytes = 16;  // Its attributes, its length, its offset and its dependants.
  std::vector<std::uint64_t> lengths;
  for (const TiffEntry& entry : tiff_entries(index)) {
    for (std::size_t at = kImageBytes;
         entry.tag == TiffTag::mpf_images && at + kImageBytes <= entry.data.size(); at += kImageBytes)
      lengths.push_back(whole_number(entry.data.substr(at + 4, 4), index.starts_with("MM")));
  }
  return lengths;
}

}  // namespace tensorprep
