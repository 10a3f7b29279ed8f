#include "lib/codecs/image/png_writer.hpp"

#include <libdeflate.h>

#include "lib/codecs/crc32.hpp"
#include "lib/codecs/image/run_deflate.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kMaxChunkBytes = std::size_t{1} << 30;

void append_big_endian(std::string& text, std::uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) text.push_back(static_cast<char>(value >> shift));
}

void append_chunk(std::string& png, std::string_view type, std::string_view data) {
  append_big_endian(png, data.size());
  const std::size_t start = png.size();
  png.append(type).append(data);
  append_big_endian(png, extend_crc32(0, &png[start], png.size() - start));
}

/// Rows with no filter: its zero byte then continues a run of background.
Bytes scanlines(const std::uint8_t* pixels, Size size, std::size_t pixel_bytes) {
  const std::size_t row_bytes = size.width * pixel_bytes;
  Bytes lines((row_bytes + 1) * size.height);
  std::uint8_t* out = lines.data();
  for (int y = 0; y < size.height; ++y, pixels += row_bytes, out += row_bytes) {
    *out++ = 0;
    if (pixel_bytes == 1) std::memcpy(out, pixels, row_bytes);
    for (std::size_t at = 0; pixel_bytes == 2 && at < row_bytes; at += 2) {
      const auto value = load<std::uint16_t>(pixels + at);
      const auto swapped = static_cast<std::uint16_t>(value << 8 | value >> 8);
      std::memcpy(out + at, &swapped, 2);
    }
  }
  return lines;
}

const std::string& palette() {
  static const std::string colours = [] {
    std::string all;
    for (std::uint32_t value = 0; value < 256; ++value) {
      for (const std::uint8_t level : palette_colour(value)) all.push_back(static_cast<char>(level));
    }
    return all;
  }();
  return colours;
}

}  // namespace

std::array<std::uint8_t, 3> palette_colour(std::uint32_t value) {
  std::array<std::uint8_t, 3> colour{};
  for (int bit = 0; bit < 24; ++bit) colour[bit % 3] |= (value >> bit & 1) << (7 - bit / 3);
  return colour;
}

std::string encode_mask_png(const std::uint8_t* pixels, Size size, PngPixels kind) {
  const std::size_t pixel_bytes = kind == PngPixels::gray16 ? 2 : 1;
  std::string header;
  append_big_endian(header, size.width);
  append_big_endian(header, size.height);
  header += {static_cast<char>(8 * pixel_bytes), kind == PngPixels::indexed8 ? '\3' : '\0', 0, 0, 0};

  const Bytes lines = scanlines(pixels, size, pixel_bytes);
  std::string zlib =
      "\x78\x01" + deflate_runs(lines.as<const std::uint8_t>(), pixel_bytes, lines.size() / size.height);
  append_big_endian(zlib, libdeflate_adler32(1, lines.data(), lines.size()));

  std::string png = "\x89PNG\r\n\x1a\n";
  append_chunk(png, "IHDR", header);
  if (kind == PngPixels::indexed8) append_chunk(png, "PLTE", palette());
  for (std::size_t at = 0; at < zlib.size(); at += kMaxChunkBytes) {
    append_chunk(png, "IDAT", std::string_view(zlib).substr(at, kMaxChunkBytes));
  }
  append_chunk(png, "IEND", "");
  return png;
}

}  // namespace tensorprep
