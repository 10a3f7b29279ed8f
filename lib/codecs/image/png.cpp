#include "lib/codecs/image/png.hpp"

#include <spng.h>

#include <algorithm>

#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/png_chunks.hpp"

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
    constexpr std::size_t kMaxChunkBytes = std::size_t{64} << 20;
    check(spng_set_png_buffer(context.get(), file.data(), file.size()));
    check(spng_set_chunk_limits(context.get(), kMaxChunkBytes, kMaxChunkBytes));
    check(spng_get_ihdr(context.get(), &header));
  }
};

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const spng_ihdr png = PngDecoder(file.start()).header;
  const bool gray = png.color_type == SPNG_COLOR_TYPE_GRAYSCALE && png.bit_depth <= 8;
  return {checked_size(png.width, png.height, reading),
          reading.apply_exif ? png_orientation(file, reading.loader) : 1,
          gray ? PixelFormat::gray : PixelFormat::rgb};
}

Bytes decode_pixels(const PngDecoder& decoder, PixelFormat format) {
  Bytes pixels = allocate_pixels(
      {{static_cast<int>(decoder.header.width), static_cast<int>(decoder.header.height)}, 1, format});
  check(spng_decode_image(decoder.context.get(), pixels.data(), pixels.size(),
                          format == PixelFormat::gray ? SPNG_FMT_G8 : SPNG_FMT_RGB8, 0));
  return pixels;
}

Bytes decode_on_black(const AnimationFrame& frame, const ImageHeader& header) {
  const PngDecoder decoder(frame.file);
  const std::size_t width = header.stored.width;
  require(frame.left + decoder.header.width <= width &&
              frame.top + decoder.header.height <= static_cast<std::size_t>(header.stored.height),
          "the PNG stream cannot be decoded: its first frame does not fit the picture");
  const Bytes own = decode_pixels(decoder, header.format);
  Bytes pixels = allocate_pixels(header);
  std::fill_n(pixels.data(), pixels.size(), 0);
  const std::size_t channels = header.format == PixelFormat::gray ? 1 : 3;
  const std::size_t row_bytes = channels * decoder.header.width;
  for (std::size_t y = 0; y < decoder.header.height; ++y)
    std::copy_n(own.data() + y * row_bytes, row_bytes,
                pixels.data() + ((frame.top + y) * width + frame.left) * channels);
  return pixels;
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
  const PngDecoder decoder(file);
  if (decoder.header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && decoder.header.bit_depth == 16)
    warn_of_deep_gray(reading, warnings);
  hint_of_further_frames(png_frames(file.text()), warnings);
  const auto frame =
      reading.loader == Loader::opencv ? frame_after_hidden_default(file.text()) : std::nullopt;
  return frame ? decode_on_black(*frame, header) : decode_pixels(decoder, header.format);
}

}  // namespace

const Codec kPngCodec{read_header, decode, png_length};

Array read_png_values(const Bytes& file) {
  const PngDecoder decoder(file);
  const spng_ihdr& png = decoder.header;
  check_pixel_limit(png.width, png.height, kDefaultMaxPixels);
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
