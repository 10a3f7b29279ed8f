#include "lib/io/file/file_kind.hpp"
#include "lib/io/image/codecs.hpp"
#include "lib/io/image/orientation.hpp"

namespace tensorprep {
namespace {

const Codec& codec_of(const Bytes& file) {
  const auto [kind, description, is_certain] = recognise(file.text());
  switch (kind) {
    case FileKind::jpeg: return kJpegCodec;
    case FileKind::png: return kPngCodec;
    case FileKind::pnm: return kPnmCodec;
    case FileKind::gif: return kStbCodec;
    case FileKind::tiff: return kTiffCodec;
    case FileKind::webp: return kWebpCodec;
    case FileKind::bmp: return kBmpCodec;
    case FileKind::npy: return kArrayCodec;
    case FileKind::unread_image:
      fail("it is {}, which tensorprep does not read; convert it to PNG", description);
    default: break;
  }
  require(description.empty(), "it is {}, not an image", description);
  require(looks_like_tga(file),
          "it is not an image in a known format (JPEG, PNG, GIF, TGA, PNM, TIFF, WebP, BMP, npy)");
  return kStbCodec;
}

}  // namespace

ImageHeader read_image_header(const Bytes& file, const ImageReading& reading) {
  return codec_of(file).header(file, reading);
}

Picture decode_image(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                     Warnings& warnings) {
  const Codec& codec = codec_of(file);
  const Bytes pixels = codec.decode(file, header, reading, warnings);
  return {codec.decodes_upright ? pixels : upright_pixels(pixels, header), header.size(), header.format};
}

}  // namespace tensorprep
