#include <cmath>

#include "lib/io/file/file_kind.hpp"
#include "lib/io/image/codecs.hpp"
#include "lib/io/image/orientation.hpp"
#include "lib/io/image/tiff_tags.hpp"

namespace tensorprep {
namespace {

/// Null if the file does not begin with the signature of a format that is read.
const Codec* codec_by_signature(const Bytes& file) {
  switch (recognise(file.text()).kind) {
    case FileKind::jpeg: return &kJpegCodec;
    case FileKind::png: return &kPngCodec;
    case FileKind::pnm: return &kPnmCodec;
    case FileKind::gif: return &kGifCodec;
    case FileKind::tiff: return &kTiffCodec;
    case FileKind::webp: return &kWebpCodec;
    case FileKind::bmp: return &kBmpCodec;
    case FileKind::npy: return &kArrayCodec;
    default: return nullptr;
  }
}

const Codec& codec_of(const Bytes& file) {
  if (const Codec* codec = codec_by_signature(file)) return *codec;
  const Recognised found = recognise(file.text());
  require(found.kind != FileKind::unread_image, "it is {}, which tensorprep does not read; convert it to PNG",
          found.description);
  require(found.description.empty(), "it is {}, not an image", found.description);
  require(looks_like_tga(file),
          "it is not an image in a known format (JPEG, PNG, GIF, TGA, PNM, TIFF, WebP, BMP, npy)");
  return kTgaCodec;
}

/// What follows the first picture, without any padding, or the part header of a stream that was saved from
/// HTTP.
Bytes after_first_picture(const Bytes& file) {
  const Codec* codec = codec_by_signature(file);
  if (codec == nullptr || codec->length == nullptr) return {};
  const std::size_t length = codec->length(file);
  std::string_view rest = file.text().substr(length == 0 ? file.size() : std::min(length, file.size()));
  rest.remove_prefix(std::min(rest.find_first_not_of(std::string_view("\0 \t\r\n", 5)), rest.size()));
  constexpr std::string_view kHeaderEnd = "\r\n\r\n";
  if (const std::size_t end = rest.starts_with("--") ? rest.find(kHeaderEnd) : std::string_view::npos;
      end != std::string_view::npos)
    rest.remove_prefix(end + kHeaderEnd.size());
  return file.slice(file.size() - rest.size(), rest.size());
}

/// How many pictures after this JPEG it declares as its own parts, such as previews, depth maps and gain
/// maps.
std::int64_t declared_parts(std::string_view jpeg) {
  if (jpeg.find("Container:Directory") != std::string_view::npos)
    return INT32_MAX;  // Android's list, in XMP.
  constexpr std::string_view kIndex("MPF\0", 4);
  const std::size_t at = jpeg.find(kIndex);
  if (at == std::string_view::npos) return 0;
  return tiff_number(jpeg.substr(at + kIndex.size()), TiffTag::mpf_image_count).value_or(2) - 1;
}

/// Older cameras append a preview without declaring it. It is much smaller, or smaller and of the same shape.
bool is_preview_size(Size size, Size main) {
  if (size.width <= main.width / 2 && size.height <= main.height / 2) return true;
  const double aspect_ratio = 1.0 * size.width * main.height / size.height / main.width;
  return size.width < main.width && std::abs(aspect_ratio - 1) < 0.02;
}

}  // namespace

ImageHeader read_image_header(const Bytes& file, const ImageReading& reading) {
  return codec_of(file).header(file, reading);
}

Picture decode_image(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                     Warnings& warnings) {
  return {upright_pixels(codec_of(file).decode(file, header, reading, warnings), header), header.size(),
          header.format};
}

void warn_of_further_pictures(const Bytes& file, const ImageReading& reading, Warnings& warnings) {
  std::size_t further = 0;
  try {
    Bytes next = after_first_picture(file);
    if (codec_by_signature(next) == nullptr) return;
    const ImageHeader first = read_image_header(file, reading);
    std::int64_t parts = first.is_jpeg ? declared_parts(file.text().substr(0, file.size() - next.size())) : 0;
    for (; codec_by_signature(next) != nullptr; next = after_first_picture(next)) {
      const ImageHeader header = read_image_header(next, reading);
      if (parts-- <= 0 && !(first.is_jpeg && header.is_jpeg && is_preview_size(header.stored, first.stored)))
        ++further;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what only begins like a picture ends the count.
  }
  if (further != 0)
    warn(warnings, "it holds {} pictures, one after another; the first is read, and the other {} left out",
         further + 1, fmt::format("{} {}", further, further == 1 ? "is" : "are"));
}

}  // namespace tensorprep
