#pragma once

// Image files of every format, told apart by content, as the preset's loader would read them.

#include "kernels/common/orientation.hpp"
#include "lib/codecs/file_view.hpp"
#include "lib/codecs/image/video_frame.hpp"
#include "lib/common/bytes.hpp"
#include "lib/common/limits.hpp"
#include "lib/common/warnings.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// What the image jobs read from a folder or an archive. The last is for `normalize` alone.
constexpr std::array<std::string_view, 17> kImageExtensions{".jpg", ".jpeg", ".jpe",  ".jfif", ".mpo", ".png",
                                                            ".gif", ".tga",  ".pnm",  ".pbm",  ".pgm", ".ppm",
                                                            ".tif", ".tiff", ".webp", ".bmp",  ".npy"};

inline std::span<const std::string_view> image_extensions(bool is_for_letterbox) {
  return std::span(kImageExtensions).first(kImageExtensions.size() - (is_for_letterbox ? 1 : 0));
}

/// A file ends before its header does.
class TruncatedFile : public InputError {
 public:
  using InputError::InputError;
};

/// What happens to transparency. `drop` is what the loaders do. The others name a background, on which the
/// picture is laid as by Pillow's `Image.alpha_composite`.
enum class Alpha { drop, white, black };

struct ImageReading {
  Loader loader = Loader::pillow;
  bool apply_exif = false;
  std::int64_t max_pixels = kDefaultMaxPixels;
  bool arrays_are_bgr = false;
  Alpha alpha = Alpha::drop;
  FrameReading frames;
};

/// Packed rows.
struct Picture {
  Bytes pixels;
  Size size;
  PixelFormat format = PixelFormat::rgb;
  ChromaView chroma;

  [[nodiscard]] ImageView view() const {
    return {pixels.data(), pixels.size(), size, format, 0, Memory::host, chroma};
  }
};

/// What a file says before any pixel is decoded.
struct ImageHeader {
  Size stored;
  int orientation = 1;  ///< The EXIF value that is applied.
  PixelFormat format = PixelFormat::rgb;
  bool is_jpeg = false;
  bool is_common_jpeg = false;      ///< Of a kind that `plan_jpeg` takes.
  std::uint64_t working_bytes = 0;  ///< Roughly what the decoder needs besides the file and the pixels.
  ChromaView chroma;                ///< Of 4:2:0, whose planes follow one another.

  [[nodiscard]] std::uint64_t pixel_count() const {
    return static_cast<std::uint64_t>(stored.width) * stored.height;
  }
  [[nodiscard]] Size size() const {
    return swaps_axes(orientation) ? Size{stored.height, stored.width} : stored;
  }
};

/// @throws Error if the file is no image that can be read, or has too many pixels.
ImageHeader read_image_header(const FileView& file, const ImageReading& reading);

struct ArrayInfo;

/// What that gives for a `.npy` file of this array.
ImageHeader header_of_array(const ArrayInfo& array, const ImageReading& reading);

/// The upright picture. @throws Error if the file is damaged or ends early; std::bad_alloc if the decoder
/// runs out of memory.
Picture decode_image(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                     Warnings& warnings);

/// The length of the JPEG, PNG or PNM picture that a stream begins with, or none if it begins otherwise. A
/// picture that is cut short ends past the stream. @throws InputError if its header is damaged.
std::optional<std::size_t> picture_length(const Lookahead& stream);

/// The lengths of the pictures that a JPEG declares to follow it as its own parts, such as previews and gain
/// maps.
std::vector<std::uint64_t> declared_part_lengths(std::string_view jpeg);

/// Warns if whole pictures follow the first, as in a stream of frames. A JPEG's own previews do not count.
void warn_of_further_pictures(const Bytes& file, const ImageReading& reading, Warnings& warnings);

}  // namespace tensorprep
