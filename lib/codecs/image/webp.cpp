#include <webp/decode.h>

#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/exif.hpp"
#include "lib/files/module.hpp"

#define LIBWEBP(function) TENSORPREP_FROM_MODULE("webp", "WebP", function)

namespace tensorprep {
namespace {

constexpr std::size_t kRiffHeaderBytes = 12;
constexpr int kXmpFlag = 4;
constexpr int kExifFlag = 8;

std::size_t length(const Bytes& file) { return std::size_t{8} + load<std::uint32_t>(file.data() + 4); }

std::string_view find_chunk(const FileView& file, std::string_view name) {
  const std::size_t end = length(file.start(kRiffHeaderBytes));
  for (std::size_t at = kRiffHeaderBytes; at + 8 <= end;) {
    const std::string_view start = file.substr(at, 8);
    const std::size_t bytes = load<std::uint32_t>(&start[4]);
    if (start.starts_with(name)) return file.substr(at + 8, std::min(bytes, end - at - 8));
    at += 8 + bytes + bytes % 2;
  }
  return {};
}

/// libwebp, and so both loaders, heed a chunk of metadata only if the extended header has its flag.
std::string_view find_announced_chunk(const FileView& file, std::string_view name, int flag) {
  const std::string_view header = find_chunk(file, "VP8X");
  return !header.empty() && (header.front() & flag) != 0 ? find_chunk(file, name) : "";
}

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const Bytes start = file.start();
  require(length(start) <= file.size(), "the WebP stream ends early: the file is truncated");
  WebPBitstreamFeatures features{};
  // This is what the header's inline WebPGetFeatures calls.
  require(LIBWEBP(WebPGetFeaturesInternal)(start.data(), start.size(), &features, WEBP_DECODER_ABI_VERSION) ==
              VP8_STATUS_OK,
          "the WebP stream is damaged");
  require(features.has_animation == 0,
          "it is an animated WebP, which tensorprep does not read; save a frame as PNG");
  ImageHeader header{checked_size(features.width, features.height, reading)};
  header.working_bytes = 4 * header.pixel_count();  // A lossless picture is decoded whole, as ARGB.
  if (!reading.apply_exif) return header;
  const std::string_view exif = find_announced_chunk(file, "EXIF", kExifFlag);
  header.orientation = reading.loader == Loader::pillow
                           ? pillow_orientation(exif, find_announced_chunk(file, "XMP ", kXmpFlag))
                           : opencv_orientation({&exif, 1});
  return header;
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& /*reading*/,
             Warnings& /*warnings*/) {
  Bytes pixels = allocate_pixels(header);
  require(LIBWEBP(WebPDecodeRGBInto)(file.data(), file.size(), pixels.data(), pixels.size(),
                                     3 * header.stored.width) != nullptr,
          "the WebP stream is damaged");
  return pixels;
}

}  // namespace

const Codec kWebpCodec{read_header, decode, length};

}  // namespace tensorprep
