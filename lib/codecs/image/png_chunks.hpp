#pragma once

// What a PNG's chunks say beside its pixels. They are walked here, since libspng knows nothing of animations,
// and reaches the chunks after the pixels only by decoding them.

#include <optional>

#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

void append_big_endian(std::string& text, std::uint32_t value);

/// With its length before it, and its checksum after it.
void append_png_chunk(std::string& png, std::string_view type, std::string_view data);

/// Up to and including the IEND chunk. A picture that has lost its end ends where the next one begins.
std::size_t png_length(const Lookahead& stream);

/// The frames of an APNG, or 1.
std::size_t png_frames(const FileView& file);

/// The data of the tRNS chunk, or nothing. Pillow heeds one that libspng passes over for its place or length.
/// @throws Error if the chunk is damaged.
std::string_view png_transparency(std::string_view file);

/// The data of the first run of IDAT chunks, joined. Empty if one of them is damaged or cut short.
std::string png_compressed_pixels(std::string_view file);

int png_orientation(const FileView& file, Loader loader);

/// The first frame of an animation, as a PNG file of its own, and its place in the picture.
struct AnimationFrame {
  Bytes file;
  std::size_t left = 0;
  std::size_t top = 0;
};

/// None unless the file is an APNG whose default image is no part of its animation. Pillow gives that default
/// image, and `cv2.imdecode` gives this frame on black.
std::optional<AnimationFrame> frame_after_hidden_default(std::string_view file);

}  // namespace tensorprep
