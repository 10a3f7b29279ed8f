#include <spng.h>

#include "lib/io/image/codecs.hpp"
#include "lib/io/image/tiff_tags.hpp"

namespace tensorprep {
namespace {

void check(int status) {
  require(status != SPNG_IO_EOF, "the PNG stream ends early: the file is truncated");
  require(status == 0, "the PNG stream cannot be decoded: {}", spng_strerror(status));
}

struct PngDecoder {
  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context{spng_ctx_new(0), spng_ctx_free};
  spng_ihdr header{};

  explicit PngDecoder(const Bytes& file) {
    constexpr std::size_t kMostChunkBytes = std::size_t{64} << 20;
    check(spng_set_png_buffer(context.get(), file.data(), file.size()));
    check(spng_set_chunk_limits(context.get(), kMostChunkBytes, kMostChunkBytes));
    check(spng_get_ihdr(context.get(), &header));
  }
};

/// Found by hand: the chunk may follow the pixels, and libspng reaches it only by decoding them.
std::string_view exif_chunk(std::string_view file) {
  constexpr std::size_t kFraming = 12;  // Length, type and checksum.
  for (std::size_t at = 8; at + kFraming <= file.size();) {
    const std::size_t length = __builtin_bswap32(load<std::uint32_t>(&file[at]));
    if (file.substr(at + 4, 4) == "eXIf") return file.substr(at + 8, length);
    at += kFraming + length;
  }
  return {};
}

ImageHeader read_header(const Bytes& file, const ImageReading& reading) {
  const spng_ihdr png = PngDecoder(file).header;
  const bool gray = png.color_type == SPNG_COLOR_TYPE_GRAYSCALE && png.bit_depth <= 8;
  return {checked_size(png.width, png.height, reading),
          reading.apply_exif ? exif_orientation(exif_chunk(file.text())) : 1,
          gray ? PixelFormat::gray : PixelFormat::rgb};
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
  const PngDecoder decoder(file);
  if (decoder.header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && decoder.header.bit_depth == 16)
    warn_of_deep_gray(reading, warnings);
  Bytes pixels = allocate_pixels(header);
  check(spng_decode_image(decoder.context.get(), pixels.data(), pixels.size(),
                          header.format == PixelFormat::gray ? SPNG_FMT_G8 : SPNG_FMT_RGB8, 0));
  return pixels;
}

}  // namespace

const Codec kPngCodec{read_header, decode};

}  // namespace tensorprep
