#include <webp/decode.h>

#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/exif.hpp"
#include "lib/files/module.hpp"

#define LIBWEBP(function) TENSORPREP_FROM_MODULE("webp", "WebP", function)

namespace tensorprep {
namespace {

constexpr std::size_t kRiffHeaderBytes = 12;
constexpr int kXmpFlag = 4;
constexpr int kExifFlag = 8;
constexpr int kAlphaFlag = 16;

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

WebPBitstreamFeatures features_of(const Bytes& start) {
  WebPBitstreamFeatures features{};
  // This is what the header's inline WebPGetFeatures calls.
  require(LIBWEBP(WebPGetFeaturesInternal)(start.data(), start.size(), &features, WEBP_DECODER_ABI_VERSION) ==
              VP8_STATUS_OK,
          "the WebP stream is damaged");
  return features;
}

/// Pillow passes over an ALPH chunk that the extended header does not announce.
bool has_alpha(const Bytes& file) {
  return features_of(file).has_alpha != 0 &&
         (find_chunk(file, "ALPH").empty() || !find_announced_chunk(file, "ALPH", kAlphaFlag).empty());
}

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const Bytes start = file.start();
  require(length(start) <= file.size(), "the WebP stream ends early: the file is truncated");
  const WebPBitstreamFeatures features = features_of(start);
  require(features.has_animation == 0,
          "it is an animated WebP, which tensorprep does not read; save a frame as PNG");
  ImageHeader header{checked_size(features.width, features.height, reading)};
  header.working_bytes = 4 * header.pixel_count();  // A lossless picture is decoded whole, as ARGB.
  // A transparent picture is decoded as RGBA first, and a lossy one has a plane of alpha besides.
  if (reading.alpha != Alpha::drop) header.working_bytes += 5 * header.pixel_count();
  if (!reading.apply_exif) return header;
  const std::string_view exif = find_announced_chunk(file, "EXIF", kExifFlag);
  header.orientation = reading.loader == Loader::pillow
                           ? pillow_orientation(exif, find_announced_chunk(file, "XMP ", kXmpFlag))
                           : opencv_orientation({&exif, 1});
  return header;
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
             Warnings& /*warnings*/) {
  if (reading.alpha != Alpha::drop && has_alpha(file)) {
    const Bytes rgba(4 * header.pixel_count());
    require(LIBWEBP(WebPDecodeRGBAInto)(file.data(), file.size(), rgba.data(), rgba.size(),
                                        4 * header.stored.width) != nullptr,
            "the WebP stream is damaged");
    return composite_rgba(rgba.as<std::uint8_t>(), reading.alpha);
  }
  Bytes pixels = allocate_pixels(header);
  require(LIBWEBP(WebPDecodeRGBInto)(file.data(), file.size(), pixels.data(), pixels.size(),
                                     3 * header.stored.width) != nullptr,
          "the WebP stream is damaged");
  return pixels;
}

}  // namespace

const Codec kWebpCodec{read_header, decode, length};

}  // namespace tensorprep
