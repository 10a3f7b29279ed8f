#include <cerrno>
#include <cmath>

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "lib/codecs/image/tiff_tags.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// Where a JPEG lists the pictures that follow it: in CIPA's multi-picture format, or in Android's XMP.
constexpr std::string_view kMpfIndex("MPF\0", 4);
constexpr std::string_view kXmpIndex = "Container:Directory";

/// Null if the file does not begin with the signature of a format that is read.
const Codec* codec_by_signature(std::string_view start) {
  switch (recognise(start).kind) {
    case FileKind::jpeg: return &kJpegCodec;
    case FileKind::png: return &kPngCodec;
    case FileKind::pnm: return &kPnmCodec;
    case FileKind::gif: return &kGifCodec;
    case FileKind::tiff: return &kTiffCodec;
    case FileKind::webp: return &kWebpCodec;
    case FileKind::bmp: return &kBmpCodec;
    case FileKind::npy: return &kArrayCodec;
    case FileKind::y4m: return &kY4mCodec;
    default: return nullptr;
  }
}

const Codec* codec_by_signature(const Bytes& file) { return codec_by_signature(file.text()); }

const Codec& codec_of(const Bytes& file, const ImageReading& reading) {
  if (reading.frames.raw) return kRawFrameCodec;
  if (const Codec* codec = codec_by_signature(file)) return *codec;
  const Recognised found = recognise(file.text());
  if (found.kind == FileKind::video) fail("{}", video_refusal(found.description, "FILE", "COMMAND"));
  require(found.kind != FileKind::unread_image, "it is {}, which tensorprep does not read; convert it to PNG",
          found.description);
  require(found.description.empty(), "it is {}, not an image", found.description);
  require(looks_like_tga(file),
          "it is not an image in a known format (JPEG, PNG, GIF, TGA, PNM, TIFF, WebP, BMP, npy)");
  return kTgaCodec;
}

/// What follows the first picture. Writers of streams put padding or a part's header between their frames, so
/// a picture of the same format is looked for a little further on too.
Bytes after_first_picture(const Bytes& file) {
  constexpr std::size_t kMaxGapBytes = 512;
  const Codec* codec = codec_by_signature(file);
  if (codec == nullptr || codec->length == nullptr) return {};
  const std::size_t length = codec->length(file);
  const std::size_t start = length == 0
                                ? std::string_view::npos
                                : file.text().find_first_not_of(std::string_view("\0 \t\r\n", 5), length);
  if (start == std::string_view::npos) return {};
  const auto from = [&](std::size_t offset) {
    return file.slice(start + offset, file.size() - start - offset);
  };
  // A phone's video, or Samsung's trailer of depth maps and such, may hold a JPEG of its own.
  const FileKind trailer = recognise(file.text().substr(length)).kind;
  if (trailer == FileKind::video || trailer == FileKind::unread_image || file.text().ends_with("SEFT"))
    return {};
  if (codec_by_signature(from(0)) != nullptr) return from(0);
  const std::string_view gap = file.text().substr(start, kMaxGapBytes);
  for (std::size_t at = gap.find(file.text().front()); at != std::string_view::npos;
       at = gap.find(file.text().front(), at + 1)) {
    if (codec_by_signature(from(at)) == codec) return from(at);
  }
  return {};
}

/// How many pictures after this JPEG it declares as its own parts, such as previews, depth maps and gain
/// maps.
std::int64_t declared_parts(std::string_view jpeg) {
  if (const std::size_t at = jpeg.find(kMpfIndex); at != std::string_view::npos)
    return tiff_number(jpeg.substr(at + kMpfIndex.size()), TiffTag::mpf_image_count).value_or(2) - 1;
  // Android lists them in XMP, each with its media type, after the main picture.
  std::int64_t listed = 0;
  for (std::size_t at = jpeg.find(kXmpIndex); (at = jpeg.find("image/", at)) != std::string_view::npos; ++at)
    ++listed;
  return std::max<std::int64_t>(listed - 1, 0);
}

/// Older cameras append a preview without declaring it. It is much smaller, or smaller and of the same shape.
bool is_preview_size(Size size, Size main) {
  if (size.width <= main.width / 2 && size.height <= main.height / 2) return true;
  const double aspect_ratio = 1.0 * size.width * main.height / size.height / main.width;
  return size.width < main.width && std::abs(aspect_ratio - 1) < 0.02;
}

}  // namespace

ImageHeader read_image_header(const FileView& file, const ImageReading& reading) {
  return codec_of(file.start(), reading).header(file, reading);
}

Picture decode_image(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                     Warnings& warnings) {
  // The libraries report a failed allocation as they would a damaged file, and only `errno` tells the two
  // apart.
  errno = 0;
  try {
    return {upright_pixels(codec_of(file, reading).decode(file, header, reading, warnings), header),
            header.size(), header.format, header.chroma};
  } catch (const InputError&) {
    if (errno == ENOMEM) throw std::bad_alloc();
    throw;
  }
}

std::optional<std::size_t> picture_length(const Lookahead& stream) {
  // These few bytes tell the three formats, and no picture is shorter.
  constexpr std::size_t kSignatureBytes = 8;
  const Codec* codec = codec_by_signature(stream(kSignatureBytes).substr(0, kSignatureBytes));
  return codec == nullptr || codec->stream_length == nullptr ? std::nullopt
                                                             : std::optional(codec->stream_length(stream));
}

std::vector<std::uint64_t> declared_part_lengths(std::string_view jpeg) {
  std::vector<std::uint64_t> lengths;
  if (const std::size_t at = jpeg.find(kMpfIndex); at != std::string_view::npos)
    lengths = mpf_image_lengths(jpeg.substr(at + kMpfIndex.size()));
  constexpr std::string_view kKey = "Item:Length=\"";
  for (std::size_t at = jpeg.find(kXmpIndex); (at = jpeg.find(kKey, at)) != std::string_view::npos; ++at) {
    std::string_view value = jpeg.substr(at + kKey.size(), 20);
    lengths.push_back(parse_integer(take_until(value, '"')).value_or(0));
  }
  return lengths;
}

void warn_of_further_pictures(const Bytes& file, const ImageReading& reading, Warnings& warnings) {
  if (reading.frames.raw) return;
  constexpr std::size_t kMaxPreviews = 2;
  std::size_t further = 0;
  std::size_t smaller = 0;
  try {
    Bytes next = after_first_picture(file);
    if (codec_by_signature(next) == nullptr) return;
    const ImageHeader first = read_image_header(file, reading);
    std::int64_t parts = first.is_jpeg ? declared_parts(file.text().substr(0, file.size() - next.size())) : 0;
    for (; codec_by_signature(next) != nullptr; next = after_first_picture(next)) {
      const ImageHeader header = read_image_header(next, reading);
      if (parts-- > 0) continue;
      const bool may_be_preview =
          first.is_jpeg && header.is_jpeg && is_preview_size(header.stored, first.stored);
      ++(may_be_preview ? smaller : further);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what only begins like a picture ends the count.
  }
  if (smaller > kMaxPreviews) further += smaller;
  if (further != 0)
    warn(warnings, "it holds {} pictures, one after another; the first is read, and the other {} left out",
         further + 1, fmt::format("{} {}", further, further == 1 ? "is" : "are"));
}

}  // namespace tensorprep
