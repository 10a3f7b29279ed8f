#include "lib/codecs/cloud/las_header.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// Bit fields fill a byte from its lowest bit on.
struct Dimension {
  const char* name;
  Element element = Element::u8;
  int bits = 0;
};

using Dimensions = std::span<const Dimension>;

constexpr auto kPosition = std::to_array<Dimension>(
    {{"X", Element::i32}, {"Y", Element::i32}, {"Z", Element::i32}, {"intensity", Element::u16}});
constexpr auto kLegacy = std::to_array<Dimension>({{"return_number", Element::u8, 3},
                                                   {"number_of_returns", Element::u8, 3},
                                                   {"scan_direction_flag", Element::u8, 1},
                                                   {"edge_of_flight_line", Element::u8, 1},
                                                   {"classification", Element::u8, 5},
                                                   {"synthetic", Element::u8, 1},
                                                   {"key_point", Element::u8, 1},
                                                   {"withheld", Element::u8, 1},
                                                   {"scan_angle_rank", Element::i8},
                                                   {"user_data", Element::u8},
                                                   {"point_source_id", Element::u16}});
constexpr auto kExtended = std::to_array<Dimension>({{"return_number", Element::u8, 4},
                                                     {"number_of_returns", Element::u8, 4},
                                                     {"synthetic", Element::u8, 1},
                                                     {"key_point", Element::u8, 1},
                                                     {"withheld", Element::u8, 1},
                                                     {"overlap", Element::u8, 1},
                                                     {"scanner_channel", Element::u8, 2},
                                                     {"scan_direction_flag", Element::u8, 1},
                                                     {"edge_of_flight_line", Element::u8, 1},
                                                     {"classification", Element::u8},
                                                     {"user_data", Element::u8},
                                                     {"scan_angle", Element::i16},
                                                     {"point_source_id", Element::u16}});
constexpr auto kTime = std::to_array<Dimension>({{"gps_time", Element::f64}});
constexpr auto kColour =
    std::to_array<Dimension>({{"red", Element::u16}, {"green", Element::u16}, {"blue", Element::u16}});
constexpr auto kInfrared = std::to_array<Dimension>({{"nir", Element::u16}});
constexpr auto kWaveform = std::to_array<Dimension>({{"wavepacket_index", Element::u8},
                                                     {"wavepacket_offset", Element::u64},
                                                     {"wavepacket_size", Element::u32},
                                                     {"return_point_wave_location", Element::f32},
                                                     {"x_t", Element::f32},
                                                     {"y_t", Element::f32},
                                                     {"z_t", Element::f32}});

/// A row for each point format, from 0.
constexpr auto kPointFormats =
    std::to_array<std::array<Dimensions, 6>>({{kPosition, kLegacy},
                                              {kPosition, kLegacy, kTime},
                                              {kPosition, kLegacy, kColour},
                                              {kPosition, kLegacy, kTime, kColour},
                                              {kPosition, kLegacy, kTime, kWaveform},
                                              {kPosition, kLegacy, kTime, kColour, kWaveform},
                                              {kPosition, kExtended, kTime},
                                              {kPosition, kExtended, kTime, kColour},
                                              {kPosition, kExtended, kTime, kColour, kInfrared},
                                              {kPosition, kExtended, kTime, kWaveform},
                                              {kPosition, kExtended, kTime, kColour, kInfrared, kWaveform}});

void add(LasRecord& record, Field field, std::size_t offset) {
  record.fields.push_back(std::move(field));
  record.offsets.push_back(offset);
}

/// An array gives its first value under its own name, and each value as `NAME[INDEX]`.
void add_extra(LasRecord& record, const Field& field, std::size_t offset,
               std::span<const Decoding> decodings) {
  constexpr std::size_t kMaxNamedValues = 255;
  const auto decoding = [&](std::size_t index) {
    return index < decodings.size() ? decodings[index] : Decoding();
  };
  add(record, {field.name, field.element, field.count, decoding(0)}, offset);
  for (std::size_t index = 0; field.count > 1 && index < std::min(field.count, kMaxNamedValues); ++index) {
    add(record, {fmt::format("{}[{}]", field.name, index), field.element, 1, decoding(index)},
        offset + index * info_of(field.element).bytes);
  }
}

/// Adds the field that one entry of the Extra Bytes VLR describes, and returns its size.
std::size_t add_described(LasRecord& record, std::string_view entry, std::size_t offset) {
  constexpr std::array kTypes{Element::u8,  Element::i8,  Element::u16, Element::i16, Element::u32,
                              Element::i32, Element::u64, Element::i64, Element::f32, Element::f64};
  const std::size_t type = load<std::uint8_t>(&entry[2]);
  const std::size_t options = load<std::uint8_t>(&entry[3]);
  const std::string_view name = entry.substr(4, 32);
  // Type 0 is plain bytes, which `options` counts. Types above 10 are arrays of two and of three.
  Field field{std::string(name.substr(0, name.find('\0'))), Element::u8, options};
  require(type <= 3 * kTypes.size(), "its extra bytes '{}' have the unknown type {}", excerpt(field.name),
          type);
  std::vector<Decoding> decodings;
  if (type != 0) {
    field.element = kTypes[(type - 1) % kTypes.size()];
    field.count = 1 + (type - 1) / kTypes.size();
    const bool has_scale = (options & 8) != 0;
    const bool has_offset = (options & 16) != 0;
    for (std::size_t index = 0; index < field.count; ++index) {
      decodings.push_back({.is_scaled = has_scale || has_offset,
                           .scale = has_scale ? load<double>(&entry[112 + 8 * index]) : 1,
                           .offset = has_offset ? load<double>(&entry[136 + 8 * index]) : 0});
    }
  }
  add_extra(record, field, offset, decodings);
  return field.bytes();
}

}  // namespace

LasRecord::LasRecord(const LasHeader& header) {
  require(header.point_format < std::ssize(kPointFormats), "its point format is {}, and LAS has 0 to 10",
          header.point_format);
  for (std::size_t axis = 0; axis < 3; ++axis)
    add(*this, {std::string(1, "xyz"[axis]), Element::i32, 1, header.axes[axis]}, 4 * axis);
  std::size_t bit = 0;
  for (const Dimensions dimensions : kPointFormats[header.point_format]) {
    for (const auto& [name, element, bits] : dimensions) {
      add(*this, {name, element, 1, {static_cast<int>(bit % 8), bits}}, bit / 8);
      bit += bits != 0 ? bits : 8 * info_of(element).bytes;
    }
  }
  std::size_t bytes = standard_bytes = bit / 8;
  // A program that drops the extra bytes may leave their description behind.
  if (bytes == header.record_bytes) return;
  constexpr std::size_t kEntryBytes = 192;
  const std::string_view entries = header.extra_bytes_vlr;
  require(entries.size() % kEntryBytes == 0, "the description of its extra bytes is damaged");
  for (std::size_t at = 0; at < entries.size(); at += kEntryBytes)
    bytes += add_described(*this, entries.substr(at, kEntryBytes), bytes);
  require(bytes <= header.record_bytes,
          "its LAS header is damaged: its points have {} bytes, and their fields take {}",
          header.record_bytes, bytes);
  if (bytes < header.record_bytes)
    add_extra(*this, {"ExtraBytes", Element::u8, header.record_bytes - bytes}, bytes, {});
}

}  // namespace tensorprep
