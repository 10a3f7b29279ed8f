#pragma once

#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

/// One format. `header` reports the orientation that the loader would apply; `decode` gives stored rows
/// of the header's size and format.
struct Codec {
  ImageHeader (*header)(const FileView& file, const ImageReading& reading);
  Bytes (*decode)(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                  Warnings& warnings);
  /// Where the first picture ends, which may be past the end of a damaged file. Null for a format whose files
  /// cannot follow one another.
  std::size_t (*length)(const Bytes& file) = nullptr;
  /// The same, for the formats that frames come in. It looks no further ahead than the picture's end.
  std::size_t (*stream_length)(const Lookahead& stream) = nullptr;
};

template <std::size_t (*kStreamLength)(const Lookahead&)>
std::size_t length_as_stream(const Bytes& file) {
  return kStreamLength([&](std::size_t /*count*/) { return file.text(); });
}

/// For a format whose header comes first but has no fixed length: reads more of the file's start until that
/// is enough.
template <ImageHeader (*kReadHeader)(const Bytes&, const ImageReading&)>
ImageHeader header_from_start(const FileView& file, const ImageReading& reading) {
  constexpr std::uint64_t kMaxHeaderBytes = std::uint64_t{128} << 20;
  for (std::uint64_t bytes = FileView::kStartBytes;; bytes *= 8) {
    const Bytes start = file.start(bytes);
    try {
      return kReadHeader(start, reading);
    } catch (const TruncatedFile&) {
      if (start.size() == file.size() || bytes >= kMaxHeaderBytes) throw;
    }
  }
}

extern const Codec kJpegCodec;
extern const Codec kPngCodec;
extern const Codec kPnmCodec;
extern const Codec kGifCodec;
extern const Codec kTgaCodec;
extern const Codec kTiffCodec;
extern const Codec kWebpCodec;
extern const Codec kBmpCodec;
extern const Codec kArrayCodec;
extern const Codec kY4mCodec;
extern const Codec kRawFrameCodec;

/// TGA has no signature; this says whether the file's header makes sense as one.
bool looks_like_tga(const Bytes& file);

inline Size checked_size(std::int64_t width, std::int64_t height, const ImageReading& reading) {
  check_pixel_limit(width, height, reading.max_pixels);
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// Room for 8-bit grey or colour pixels.
inline Bytes allocate_pixels(const ImageHeader& header) {
  return Bytes(static_cast<std::size_t>(header.stored.width) * header.stored.height *
               (header.format == PixelFormat::gray ? 1 : 3));
}

/// Both loaders give the first frame too, so the run may well be right.
inline void hint_of_further_frames(std::size_t frames, Warnings& warnings) {
  if (frames > 1) hint(warnings, "it has {} frames or pages, and only the first is read", frames);
}

/// For a file that Pillow reads without an error, but not as the picture that it holds, or by means that we
/// lack.
inline void warn_unlike_pillow(std::string_view what, const ImageReading& reading, Warnings& warnings) {
  if (reading.loader == Loader::pillow) warn(warnings, "Pillow gives other pixels for {}", what);
}

inline void warn_of_deep_gray(const ImageReading& reading, Warnings& warnings) {
  if (reading.loader != Loader::pillow) return;
  warn(warnings, "16-bit grey is read by its high byte; Pillow would clip it to white");
}

}  // namespace tensorprep
