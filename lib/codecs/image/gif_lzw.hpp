#pragma once

// GIF's LZW. Neither library will do: stb_image refuses a stream that defers its clear code or has none at
// the start, and giflib one whose codes begin with more than 8 bits. Both loaders read all three.

#include <cstdint>
#include <span>
#include <string_view>

namespace tensorprep {

/// Fills `indices` from `stream`, which is a frame's data without the lengths of its blocks.
/// @throws Error if the stream is damaged, or ends before `indices` is full.
void decode_gif_lzw(std::string_view stream, int literal_bits, std::span<std::uint8_t> indices);

}  // namespace tensorprep
