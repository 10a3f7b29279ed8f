#include "lib/codecs/image/png_writer.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <vector>

#include "lib/codecs/image/png_chunks.hpp"
#include "lib/codecs/image/run_deflate.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kMaxChunkBytes = std::size_t{1} << 30;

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

/// PNG's predictor: the one of three neighbours that is nearest to left + up - corner.
int paeth(int left, int up, int corner) {
  const int from_left = std::abs(up - corner);
  const int from_up = std::abs(left - corner);
  const int from_corner = std::abs(left + up - 2 * corner);
  if (from_left <= from_up && from_left <= from_corner) return left;
  return from_up <= from_corner ? up : corner;
}

/// Rows under the Paeth filter, which leaves small numbers of a photograph and zeros of its padding.
Bytes filtered_scanlines(const std::uint8_t* pixels, Size size, PixelFormat format) {
  constexpr std::uint8_t kPaethFilter = 4;
  const std::size_t step = format == PixelFormat::gray ? 1 : 3;
  const std::size_t row_bytes = size.width * step;
  Bytes lines((row_bytes + 1) * size.height);
  // Each begins with a pixel of zeros, which is the left neighbour of the first.
  std::vector<std::uint8_t> row(step + row_bytes);
  std::vector<std::uint8_t> above(row.size());
  std::uint8_t* out = lines.data();
  for (int y = 0; y < size.height; ++y, pixels += row_bytes) {
    std::copy_n(pixels, row_bytes, &row[step]);
    for (std::size_t at = step; format == PixelFormat::bgr && at < row.size(); at += step)
      std::swap(row[at], row[at + 2]);
    *out++ = kPaethFilter;
    for (std::size_t at = 0; at < row_bytes; ++at)
      *out++ = row[at + step] - paeth(row[at], above[at + step], above[at]);
    row.swap(above);
  }
  return lines;
}

enum class ColourType : char { gray = 0, rgb = 2, indexed = 3 };

ColourType colour_type(PngPixels kind) {
  return kind == PngPixels::indexed8 ? ColourType::indexed : ColourType::gray;
}

/// A PNG's scanlines after deflate, and the checksum that they had before.
struct Deflated {
  std::string stream;
  std::uint32_t adler32;
};

Deflated deflate_lines(const Bytes& lines, int height, std::size_t pixel_bytes) {
  return {deflate_runs(lines.as<const std::uint8_t>(), pixel_bytes, lines.size() / height),
          libdeflate_adler32(1, lines.data(), lines.size())};
}

std::string png_of(const Deflated& lines, Size size, ColourType type, std::size_t sample_bytes) {
  std::string header;
  append_big_endian(header, size.width);
  append_big_endian(header, size.height);
  header += {static_cast<char>(8 * sample_bytes), static_cast<char>(type), 0, 0, 0};

  std::string zlib = "\x78\x01" + lines.stream;
  append_big_endian(zlib, lines.adler32);

  std::string png = "\x89PNG\r\n\x1a\n";
  append_png_chunk(png, "IHDR", header);
  if (type == ColourType::indexed) append_png_chunk(png, "PLTE", palette());
  for (std::size_t at = 0; at < zlib.size(); at += kMaxChunkBytes) {
    append_png_chunk(png, "IDAT", std::string_view(zlib).substr(at, kMaxChunkBytes));
  }
  append_png_chunk(png, "IEND", "");
  return png;
}

}  // namespace

std::array<std::uint8_t, 3> palette_colour(std::uint32_t value) {
  std::array<std::uint8_t, 3> colour{};
  for (int bit = 0; bit < 24; ++bit) colour[bit % 3] |= (value >> bit & 1) << (7 - bit / 3);
  return colour;
}

std::string encode_mask_png(const std::uint8_t* pixels, Size size, PngPixels kind) {
  const std::size_t sample_bytes = kind == PngPixels::gray16 ? 2 : 1;
  return png_of(deflate_lines(scanlines(pixels, size, sample_bytes), size.height, sample_bytes), size,
                colour_type(kind), sample_bytes);
}

std::string encode_spans_png(std::span<const RowSpan> spans, Size size, PngPixels kind) {
  const std::size_t line_bytes = std::size_t{1} + size.width;
  std::vector<std::size_t> toggles;
  for (const RowSpan& span : spans) {
    const std::size_t first_pixel = span.y * line_bytes + 1;
    toggles.push_back(first_pixel + span.begin);
    toggles.push_back(first_pixel + span.end);
  }
  ToggledBytes lines(std::move(toggles), line_bytes * size.height);
  const std::uint32_t adler32 = lines.adler32();
  return png_of({deflate_runs(std::move(lines), line_bytes), adler32}, size, colour_type(kind), 1);
}

std::string encode_picture_png(const std::uint8_t* pixels, Size size, PixelFormat format) {
  const bool is_gray = format == PixelFormat::gray;
  return png_of(deflate_lines(filtered_scanlines(pixels, size, format), size.height, is_gray ? 1 : 3), size,
                is_gray ? ColourType::gray : ColourType::rgb, 1);
}

}  // namespace tensorprep
