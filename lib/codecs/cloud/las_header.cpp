#include "lib/codecs/cloud/las_header.hpp"

#include <cmath>

namespace tensorprep {
namespace {

constexpr std::size_t kHeaderBytes = 227;
constexpr std::size_t kHeaderBytesOf13 = 235;
constexpr std::size_t kHeaderBytesOf14 = 375;

void read_axes(const char* bytes, LasHeader& header) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto scale = load<double>(bytes + 131 + 8 * axis);
    const auto offset = load<double>(bytes + 155 + 8 * axis);
    require(std::isnormal(scale) && std::isfinite(offset),
            "its LAS header is damaged: {} has the scale {} and the offset {}", "xyz"[axis], scale, offset);
    header.axes[axis] = {.is_scaled = true, .scale = scale, .offset = offset};
    header.bounds[axis] = {load<double>(bytes + 187 + 16 * axis), load<double>(bytes + 179 + 16 * axis)};
  }
}

void read_vlrs(const FileView& file, std::uint64_t at, std::uint32_t count, LasHeader& header) {
  constexpr std::size_t kVlrHeaderBytes = 54;
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto check_room = [&](std::size_t bytes) {
      require(at + bytes <= header.points_start,
              "its LAS header is damaged: variable-length record {} of {} runs into the points", index + 1,
              count);
    };
    check_room(kVlrHeaderBytes);
    // What is read through a copy is freed with it.
    const FileView piece = file;  // NOLINT(performance-unnecessary-copy-initialization)
    const std::string_view start = piece.substr(at, kVlrHeaderBytes);
    const std::string_view user = start.substr(2, std::min<std::size_t>(start.find('\0', 2) - 2, 16));
    const auto id = load<std::uint16_t>(&start[18]);
    const auto bytes = load<std::uint16_t>(&start[20]);
    at += kVlrHeaderBytes;
    check_room(bytes);
    if (user == "LASF_Spec" && id == 4 && header.extra_bytes_vlr.empty())
      header.extra_bytes_vlr = piece.substr(at, bytes);
    if (user == "laszip encoded" && id == 22204) header.laszip_vlr = piece.substr(at, bytes);
    at += bytes;
  }
}

}  // namespace

LasHeader read_las_header(const FileView& file) {
  const std::string_view start = file.substr(0, kHeaderBytesOf14);
  require(start.size() >= kHeaderBytes, "it is cut short within its LAS header");
  const char* const bytes = start.data();
  const int major_version = load<std::uint8_t>(bytes + 24);
  const int format = load<std::uint8_t>(bytes + 104);
  LasHeader header{.minor_version = load<std::uint8_t>(bytes + 25),
                   .point_format = format & 0x3f,
                   .is_compressed = (format & 0xc0) != 0,
                   .points = load<std::uint32_t>(bytes + 107),
                   .record_bytes = load<std::uint16_t>(bytes + 105),
                   .points_start = load<std::uint32_t>(bytes + 96),
                   .points_end = file.size()};
  require(major_version == 1 && header.minor_version <= 4, "it is LAS {}.{}, and only 1.0 to 1.4 are read",
          major_version, header.minor_version);
  const std::size_t header_bytes = load<std::uint16_t>(bytes + 94);
  require(header_bytes >= (header.minor_version == 4 ? kHeaderBytesOf14 : kHeaderBytes) &&
              header_bytes <= header.points_start && header.record_bytes != 0,
          "its LAS header is damaged: it claims {} bytes, and points of {} bytes from byte {} on",
          header_bytes, header.record_bytes, header.points_start);
  require(header.points_start <= file.size(), "it is cut short: it ends before its points, at byte {} of {}",
          file.size(), header.points_start);

  const auto end_points_at = [&](std::uint64_t offset) {
    if (offset >= header.points_start) header.points_end = std::min(header.points_end, offset);
  };
  const bool holds_waveforms = (bytes[6] & 2) != 0;
  if (header.minor_version >= 3 && header_bytes >= kHeaderBytesOf13 && holds_waveforms)
    end_points_at(load<std::uint64_t>(bytes + 227));
  if (header.minor_version == 4) {
    if (load<std::uint32_t>(bytes + 243) != 0) end_points_at(load<std::uint64_t>(bytes + 235));
    // Some writers fill in only the count of the older versions.
    if (const auto points = load<std::uint64_t>(bytes + 247); points != 0) header.points = points;
  }
  check_point_limit(header.points);
  const std::uint64_t room = (header.points_end - header.points_start) / header.record_bytes;
  require(header.is_compressed || room >= header.points, "it is cut short: it ends after {} of {} points",
          room, header.points);
  read_axes(bytes, header);
  read_vlrs(file, header_bytes, load<std::uint32_t>(bytes + 100), header);
  return header;
}

}  // namespace tensorprep
