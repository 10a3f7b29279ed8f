// TIFF, WebP and BMP. Their headers are read here, so that limits hold before the module is loaded.

#include <cstdlib>

#include "lib/io/file/file_kind.hpp"
#include "lib/io/file/module.hpp"
#include "lib/io/image/codecs.hpp"
#include "lib/io/image/tiff_tags.hpp"
#include "lib/modules/interface.hpp"

namespace tensorprep {
namespace {

Bytes decode_to(Size size, const Bytes& file) {
  const std::string_view description = recognise(file.text()).description;
  static const auto decode = reinterpret_cast<decltype(&tensorprep_decode_image)>(
      module_symbol("opencv", "tensorprep_decode_image", description));
  struct Target {
    Size size;
    Bytes pixels;
  } target{size, {}};
  const TensorprepImageSink sink{&target, [](void* context, const std::uint8_t* bgr, int width, int height) {
                                   Target& wanted = *static_cast<Target*>(context);
                                   if (wanted.size == Size{width, height})
                                     wanted.pixels =
                                         Bytes::copy_of(std::span(bgr, std::size_t{3} * width * height));
                                 }};
  require(decode(file.data(), file.size(), &sink) && target.pixels.size() != 0,
          "it is {} that is truncated, damaged or of a kind that OpenCV cannot decode", description);
  return target.pixels;
}

Bytes decode_webp(const Bytes& file, const ImageHeader& header, const ImageReading& /*reading*/,
                  Warnings& /*warnings*/) {
  return decode_to(header.stored, file);
}

void warn_unlike_pillow(const char* what, const ImageReading& reading, Warnings& warnings) {
  if (reading.loader == Loader::pillow)
    warn(warnings, "{} is read as OpenCV reads it, which may differ from Pillow", what);
}

/// Both loaders turn a TIFF upright, whatever they are asked.
ImageHeader read_tiff_header(const Bytes& file, const ImageReading& reading) {
  const auto width = tiff_tag(file.text(), TiffTag::width);
  const auto height = tiff_tag(file.text(), TiffTag::height);
  require(width && height, "the TIFF file is truncated or has no size");
  return {checked_size(static_cast<std::int64_t>(*width), static_cast<std::int64_t>(*height), reading),
          exif_orientation(file.text()), PixelFormat::bgr};
}

Bytes decode_tiff(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                  Warnings& warnings) {
  constexpr std::uint64_t kPalette = 3;  // Those below it are grey and RGB.
  const auto tag = [&](TiffTag name) { return tiff_tag(file.text(), name); };
  const std::uint64_t bits = tag(TiffTag::bits_per_sample).value_or(1);
  require(bits <= 16, "it is a TIFF of {}-bit samples; at most 16 bits are read", bits);
  // OpenCV mirrors each tile where it lies, not the whole picture.
  const bool is_mirrored = header.orientation % 4 >= 2;
  const bool has_tile_columns =
      tag(TiffTag::tile_width).value_or(UINT64_MAX) < static_cast<std::uint64_t>(header.stored.width);
  require(reading.loader != Loader::pillow || !is_mirrored || !has_tile_columns,
          "it is a tiled TIFF with orientation {}, which cannot be read as Pillow reads it; save it upright "
          "or in strips",
          header.orientation);
  if (bits == 16 && tag(TiffTag::samples_per_pixel).value_or(1) == 1) {
    warn_of_deep_gray(reading, warnings);
  } else if (tag(TiffTag::extra_samples) || bits > 8 || tag(TiffTag::photometric) > kPalette) {
    warn_unlike_pillow("a TIFF with alpha, 16-bit colour or a colour space other than RGB", reading,
                       warnings);
  }
  return decode_to(header.size(), file);
}

std::string_view webp_chunk(std::string_view file, std::string_view name) {
  for (std::size_t at = 12; at + 8 <= file.size();) {
    const std::size_t length = load<std::uint32_t>(&file[at + 4]);
    if (file.substr(at, 4) == name) return file.substr(at + 8, length);
    at += 8 + length + length % 2;
  }
  return {};
}

ImageHeader read_webp_header(const Bytes& file, const ImageReading& reading) {
  require(file.size() >= 32 && load<std::uint32_t>(file.data() + 4) <= file.size() - 8,
          "the WebP stream ends early: the file is truncated");
  const auto bits = [&](int offset, int first, int count) {
    return load<std::uint32_t>(file.data() + offset) >> first & ((1U << count) - 1);
  };
  const std::string_view first_chunk = file.text().substr(12, 4);
  std::array<std::uint32_t, 2> size{bits(26, 0, 14), bits(28, 0, 14)};
  if (first_chunk == "VP8L") size = {bits(21, 0, 14) + 1, bits(21, 14, 14) + 1};
  if (first_chunk == "VP8X") size = {bits(24, 0, 24) + 1, bits(27, 0, 24) + 1};
  require(webp_chunk(file.text(), "ANIM").empty(),
          "it is an animated WebP, which tensorprep does not read; save a frame as PNG");
  // Some writers put JPEG's "Exif" mark before the tags. Pillow reads past it; OpenCV then finds none.
  const std::string_view exif = webp_chunk(file.text(), "EXIF");
  const bool turns = reading.apply_exif && (reading.loader == Loader::pillow || !exif.starts_with("Exif"));
  return {checked_size(size[0], size[1], reading), turns ? exif_orientation(exif) : 1, PixelFormat::bgr};
}

ImageHeader read_bmp_header(const Bytes& file, const ImageReading& reading) {
  require(file.size() >= 30, "the BMP file is truncated");
  const std::uint8_t* info = file.data() + 14;
  if (load<std::uint32_t>(info) == 12) {  // OS/2's short header.
    return {checked_size(load<std::uint16_t>(info + 4), load<std::uint16_t>(info + 6), reading), 1,
            PixelFormat::bgr};
  }
  return {checked_size(load<std::int32_t>(info + 4), std::abs(std::int64_t{load<std::int32_t>(info + 8)}),
                       reading),
          1, PixelFormat::bgr};
}

Bytes decode_bmp(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                 Warnings& warnings) {
  if (load<std::uint32_t>(file.data() + 14) != 12 && load<std::uint16_t>(file.data() + 28) == 16)
    warn_unlike_pillow("a 16-bit BMP", reading, warnings);
  return decode_to(header.stored, file);
}

}  // namespace

const Codec kTiffCodec{read_tiff_header, decode_tiff, true};
const Codec kWebpCodec{read_webp_header, decode_webp};
const Codec kBmpCodec{read_bmp_header, decode_bmp};

}  // namespace tensorprep
