#include "lib/io/image/png.hpp"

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

Array read_png_values(const Bytes& file) {
  const PngDecoder decoder(file);
  const spng_ihdr& png = decoder.header;
  check_pixel_limit(png.width, png.height, kDefaultMostPixels);
  std::size_t size = 0;
  check(spng_decoded_image_size(decoder.context.get(), SPNG_FMT_PNG, &size));
  const Bytes stored(size);
  check(spng_decode_image(decoder.context.get(), stored.data(), size, SPNG_FMT_PNG, 0));
  ArrayInfo info{"", png.bit_depth == 16 ? Element::u16 : Element::u8, {png.height, png.width}};
  if (png.bit_depth >= 8) {
    if (size != info.bytes()) info.shape.push_back(static_cast<std::int64_t>(size / info.bytes()));
    return {info, stored};
  }
  Array values = allocate_array(info);
  for (std::size_t at = 0; at < values.data.size(); ++at) {
    const std::size_t bit = at % png.width * png.bit_depth;
    const int byte = stored.data()[at / png.width * (size / png.height) + bit / 8];
    values.data.data()[at] = byte >> (8 - png.bit_depth - bit % 8) & ((1 << png.bit_depth) - 1);
  }
  return values;
}

std::string encode_rgb_png(const Picture& picture) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context(spng_ctx_new(SPNG_CTX_ENCODER),
                                                                    spng_ctx_free);
  spng_ihdr header{static_cast<std::uint32_t>(picture.size.width),
                   static_cast<std::uint32_t>(picture.size.height), 8, SPNG_COLOR_TYPE_TRUECOLOR};
  std::string png;
  const auto append = [](spng_ctx* /*context*/, void* text, void* bytes, std::size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
    return 0;
  };
  const bool encoded = spng_set_png_stream(context.get(), append, &png) == 0 &&
                       spng_set_ihdr(context.get(), &header) == 0 &&
                       spng_encode_image(context.get(), picture.pixels.data(), picture.pixels.size(),
                                         SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE) == 0;
  require(encoded, "a picture of {}x{} cannot be encoded as PNG", header.width, header.height);
  return png;
}

}  // namespace tensorprep
