#pragma once

// Decodes Huffman JPEGs to exactly the pixels that libjpeg-turbo gives. The stages are:
//
// 1. Planning (`plan_jpeg`, on the host) builds the tables and removes byte stuffing and restart markers from
//    the scan. What remains is one entropy-coded segment for each restart interval.
// 2. Huffman decoding turns those bits into 8x8 blocks, each of one DC and 63 AC coefficients in zigzag
//    order. Blocks come grouped in MCUs (minimum coded units), which cover one area in every component.
// 3. Dequantisation and the IDCT (inverse discrete cosine transform) turn each block into samples.
// 4. Chroma upsampling and colour conversion turn the Y, Cb and Cr samples into RGB pixels.
//
// For stages 2, 3 and 4, the GPU (decode_cuda.cu) uses block_finder.hpp with entropy.hpp, block.hpp and
// planes.hpp. The CPU (decode_cpu.cpp) has faster equivalents in scan_reader.hpp and blocks_inl.hpp.
//
// A progressive file goes through stage 2 while it is planned, so its plan holds coefficients.
//
// Neither decoder repairs or reports damage. It declines any file for which libjpeg might warn or give other
// pixels, and the caller then passes that file to libjpeg. The GPU also declines a valid scan that it cannot
// share among its threads soon enough.

#include <optional>
#include <span>

#include "kernels/jpeg/plan.hpp"
#include "kernels/runtime/workspace.hpp"
#include "tensorprep/rect.hpp"

namespace tensorprep {

/// Writes packed grey or RGBA rows to `pixels`, without applying the orientation. The fourth byte of a pixel
/// is 0. Returns false if it declines the file. With `wanted`, the pixels outside that rectangle are left
/// undefined, and most of their blocks go no further than stage 2.
bool decode_jpeg_cpu(const JpegPlan& plan, std::uint8_t* pixels, std::optional<Rect> wanted = std::nullopt);

struct JpegWork {
  const JpegPlan* plan;
  Rect wanted;  ///< In stored pixels, and not empty. The other pixels are left undefined.
};

struct DecodedJpegs {
  std::vector<ImageView> pictures;  ///< Upright, grey or RGBA, in the workspace's memory.
  /// One flag for each picture, in device memory. If it is not zero, the file was declined and the pixels
  /// must not be used.
  std::uint32_t* declined = nullptr;
};

/// Enqueues the decoding of at most 65,535 files on the workspace's stream, and returns without waiting.
DecodedJpegs decode_jpegs_cuda(std::span<const JpegWork> batch, Workspace& workspace);

}  // namespace tensorprep
