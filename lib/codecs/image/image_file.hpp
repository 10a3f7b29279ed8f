#pragma once

// Image files of every format, told apart by content, as the preset's loader would read them.

#include "kernels/common/orientation.hpp"
#include "lib/codecs/file_view.hpp"
#include "lib/common/bytes.hpp"
#include "lib/common/limits.hpp"
#include "lib/common/warnings.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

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
};

/// Packed rows.
struct Picture {
  Bytes pixels;
  Size size;
  PixelFormat format = PixelFormat::rgb;

  [[nodiscard]] ImageView view() const { return {pixels.data(), pixels.size(), size, format}; }
};

/// What a file says before any pixel is decoded.
struct ImageHeader {
  Size stored;
  int orientation = 1;  ///< The EXIF value that is applied.
  PixelFormat format = PixelFormat::rgb;
  bool is_jpeg = false;
  bool is_common_jpeg = false;      ///< Of a kind that `plan_jpeg` takes.
  std::uint64_t working_bytes = 0;  ///< Roughly what the decoder needs besides the file and the pixels.

  [[nodiscard]] std::uint64_t pixel_count() const {
    return static_cast<std::uint64_t>(stored.width) * stored.height;
  }
  [[nodiscard]] Size size() const {
    return swaps_axes(orientation) ? Size{stored.height, stored.width} : stored;
  }
};

/// @throws Error if the file is no image that can be read, or has too many pixels.
ImageHeader read_image_header(const FileView& file, const ImageReading& reading);

/// The upright picture. @throws Error if the file is damaged or ends early; std::bad_alloc if the decoder
/// runs out of memory.
Picture decode_image(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
                     Warnings& warnings);

/// Warns if whole pictures follow the first, as in a stream of frames. A JPEG's own previews do not count.
void warn_of_further_pictures(const Bytes& file, const ImageReading& reading, Warnings& warnings);

}  // namespace tensorprep
