#include "lib/codecs/image/png.hpp"

#include <spng.h>

#include <algorithm>

#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/palette.hpp"
#include "lib/codecs/image/png_chunks.hpp"
#include "lib/codecs/image/png_pixels.hpp"

namespace tensorprep {
namespace {

void check(int status) {
  require(status != SPNG_IO_EOF, "the PNG stream ends early: the file is truncated");
  require(status == 0, "the PNG stream cannot be decoded: {}", spng_strerror(status));
}

struct PngDecoder {
  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context{spng_ctx_new(0), spng_ctx_free};
  Bytes file;
  spng_ihdr header{};

  explicit PngDecoder(Bytes content) : file(std::move(content)) {
    constexpr std::size_t kMaxChunkBytes = std::size_t{64} << 20;
    check(spng_set_png_buffer(context.get(), file.data(), file.size()));
    check(spng_set_chunk_limits(context.get(), kMaxChunkBytes, kMaxChunkBytes));
    check(spng_get_ihdr(context.get(), &header));
  }
};

/// How many channels a kind of file stores, if `decode_common_png` can take it.
std::optional<std::size_t> common_channels(const spng_ihdr& png) {
  if (png.bit_depth != 8 || png.interlace_method != SPNG_INTERLACE_NONE) return std::nullopt;
  switch (png.color_type) {
    case SPNG_COLOR_TYPE_GRAYSCALE: return 1;
    case SPNG_COLOR_TYPE_TRUECOLOR: return 3;
    case SPNG_COLOR_TYPE_TRUECOLOR_ALPHA: return 4;
    default: return std::nullopt;
  }
}

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const spng_ihdr png = PngDecoder(file.start()).header;
  const bool gray = png.color_type == SPNG_COLOR_TYPE_GRAYSCALE && png.bit_depth <= 8;
  ImageHeader header{checked_size(png.width, png.height, reading),
                     reading.apply_exif ? png_orientation(file, reading.loader) : 1,
                     gray ? PixelFormat::gray : PixelFormat::rgb};
  // A transparent picture is decoded as RGBA first.
  if (reading.alpha != Alpha::drop && !gray)
    header.working_bytes = 4 * header.pixel_count();
  else if (common_channels(png) == 4)
    header.working_bytes = header.pixel_count();  // Alpha is inflated too.
  return header;
}

Bytes decode_pixels(const PngDecoder& decoder, PixelFormat format) {
  const Size size{static_cast<int>(decoder.header.width), static_cast<int>(decoder.header.height)};
  if (const std::optional<std::size_t> channels = common_channels(decoder.header)) {
    check(spng_decode_chunks(decoder.context.get()));  // Those before the pixels may be at fault too.
    if (const auto pixels =
            decode_common_png(decoder.file, size, *channels, format == PixelFormat::gray ? 1 : 3))
      return *pixels;
  }
  Bytes pixels = allocate_pixels({size, 1, format});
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

Bytes decode_with_alpha(const PngDecoder& decoder, const ImageHeader& header, Alpha background) {
  const Bytes rgba(4 * header.pixel_count());
  check(spng_decode_image(decoder.context.get(), rgba.data(), rgba.size(), SPNG_FMT_RGBA8, SPNG_DECODE_TRNS));
  return composite_rgba(rgba.as<std::uint8_t>(), background);
}

/// Pillow compares the low bytes of the key with the pixels after it has scaled those to 8 bits.
Bytes decode_with_key(const PngDecoder& decoder, const ImageHeader& header, std::string_view trns,
                      Alpha background, Warnings& warnings) {
  const std::size_t channels = header.format == PixelFormat::gray ? 1 : 3;
  const int bits = decoder.header.bit_depth;
  const bool is_black = trns.find_first_not_of('\0') >= 2 * channels;
  std::array<std::uint8_t, 3> key{};
  for (std::size_t channel = 0; channel < channels; ++channel) key[channel] = trns[2 * channel + 1];
  if (bits == 1 && !is_black) key[0] = 255;
  if (bits == 16 || (bits != 1 && bits != 8 && !is_black))
    hint(warnings,
         "its {}-bit transparent colour is taken for an 8-bit one, as in Pillow, so other pixels than were "
         "meant may be transparent",
         bits);
  Bytes pixels = decode_pixels(decoder, header.format);
  for (std::size_t at = 0; at < pixels.size(); at += channels) {
    if (std::equal(key.begin(), key.begin() + channels, pixels.data() + at))
      std::fill_n(pixels.data() + at, channels, background_level(background));
  }
  return pixels;
}

/// None if the file has neither an alpha channel nor a tRNS chunk.
std::optional<Bytes> decode_transparent(const PngDecoder& decoder, const ImageHeader& header,
                                        Alpha background, Warnings& warnings) {
  const int type = decoder.header.color_type;
  if (type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA || type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA)
    return decode_with_alpha(decoder, header, background);
  const std::string_view trns = png_transparency(decoder.file.text());
  if (trns.empty()) return std::nullopt;
  spng_trns transparency{};
  if (type == SPNG_COLOR_TYPE_INDEXED) {
    spng_plte palette{};
    check(spng_get_plte(decoder.context.get(), &palette));
    transparency.n_type3_entries = std::min<std::size_t>(trns.size(), palette.n_entries);
    std::copy_n(trns.begin(), transparency.n_type3_entries, transparency.type3_alpha);
  } else {
    const bool is_gray = type == SPNG_COLOR_TYPE_GRAYSCALE;
    require(trns.size() >= (is_gray ? 2 : 6), "the PNG stream is damaged: its tRNS chunk is too short");
    if (!is_gray || decoder.header.bit_depth != 16)
      return decode_with_key(decoder, header, trns, background, warnings);
    // We do not clip 16-bit grey as Pillow does, so its key is compared whole.
    transparency.gray = __builtin_bswap16(load<std::uint16_t>(trns.data()));
  }
  check(spng_set_trns(decoder.context.get(), &transparency));
  return decode_with_alpha(decoder, header, background);
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
  const PngDecoder decoder(file);
  const std::optional<Bytes> composited = reading.alpha == Alpha::drop
                                              ? std::nullopt
                                              : decode_transparent(decoder, header, reading.alpha, warnings);
  if (decoder.header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && decoder.header.bit_depth == 16)
    warn_of_deep_gray(composited ? with_pillow(reading) : reading, warnings);
  hint_of_further_frames(png_frames(file.text()), warnings);
  if (composited) return *composited;
  const auto frame =
      reading.loader == Loader::opencv ? frame_after_hidden_default(file.text()) : std::nullopt;
  return frame ? decode_on_black(*frame, header) : decode_pixels(decoder, header.format);
}

/// The stored values of the kinds of file that our own decoder takes. A palette's indices are stored as grey
/// is.
std::optional<Array> common_values(const PngDecoder& decoder) {
  spng_ihdr png = decoder.header;
  if (png.color_type == SPNG_COLOR_TYPE_INDEXED) png.color_type = SPNG_COLOR_TYPE_GRAYSCALE;
  const std::size_t channels = common_channels(png).value_or(0);
  if (channels != 1 && channels != 3) return std::nullopt;
  check(spng_decode_chunks(decoder.context.get()));
  const std::optional<Bytes> pixels = decode_common_png(
      decoder.file, {static_cast<int>(png.width), static_cast<int>(png.height)}, channels, channels);
  if (!pixels) return std::nullopt;
  ArrayInfo info{"", Element::u8, {png.height, png.width}};
  if (channels == 3) info.shape.push_back(3);
  return Array{info, *pixels};
}

}  // namespace

const Codec kPngCodec{read_header, decode, length_as_stream<png_length>, png_length};

PngHeader read_png_header(const Bytes& file) {
  const spng_ihdr png = PngDecoder(file).header;
  return {png.width, png.height, png.bit_depth};
}

Array read_png_values(const Bytes& file, std::int64_t max_pixels) {
  const PngDecoder decoder(file);
  const spng_ihdr& png = decoder.header;
  check_pixel_limit(png.width, png.height, max_pixels);
  if (std::optional<Array> common = common_values(decoder)) return std::move(*common);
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
    const std::uint8_t* const row = stored.data() + at / png.width * (size / png.height);
    values.data.data()[at] = packed_value(row, at % png.width, png.bit_depth);
  }
  return values;
}

}  // namespace tensorprep
