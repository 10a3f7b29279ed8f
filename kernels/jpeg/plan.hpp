#pragma once

// Everything that the CPU and GPU decoders need to know about one JPEG file, worked out on the host.
// decode.hpp describes the stages and the terms.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/host_device.hpp"
#include "kernels/common/orientation.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

constexpr int kBlockSide = 8;
constexpr int kBlockValues = kBlockSide * kBlockSide;

/// Huffman codes of up to this many bits are decoded with one table lookup.
constexpr int kLookupBits = 10;
constexpr int kMaxCodeBits = 16;

/// The length of a `ScanPiece`. Shorter ones would often end before their Huffman decoding has
/// self-synchronised, and longer ones would leave a GPU too few threads.
constexpr std::uint32_t kScanPieceBits = 3072;

/// The number of zero bytes after a scan. Bounds are not checked for every code, so a damaged scan can be
/// read for up to a block past its end: 64 codes with values, of 31 bits at most, and the words that a
/// decoder loads ahead.
constexpr std::size_t kScanPadding = 288;

struct alignas(16) HuffmanTable {
  static constexpr int kLongLengths = kMaxCodeBits - kLookupBits;

  /// Maps the next kLookupBits bits to `code length << 8 | symbol`, or to 0 if no code that short matches.
  std::array<std::uint16_t, 1 << kLookupBits> lookup;
  /// For each longer length, the smallest 16-bit pattern that does not begin with a code of that length or
  /// less.
  std::array<std::uint32_t, kLongLengths> code_limit;
  /// For each longer length, what to add to a code to get its index in `symbols`.
  std::array<std::int32_t, kLongLengths> symbol_offset;
  std::array<std::uint8_t, 256> symbols;

  bool operator==(const HuffmanTable&) const = default;
};

/// The order is luma DC, luma AC, chroma DC, chroma AC.
using HuffmanTables = std::array<HuffmanTable, 4>;

/// The geometry of an image. A scan is a sequence of MCUs (minimum coded units). Each holds its luma blocks,
/// row by row, and then, in a colour image, one block each of Cb and Cr.
struct JpegFrame {
  Size stored;  ///< In pixels, before the orientation is applied.
  int components = 3;
  Size luma_sampling{1, 1};  ///< Luma blocks in an MCU: 1x1 for grey and 4:4:4, 2x1 for 4:2:2, 2x2 for 4:2:0.
  int orientation = 1;       ///< As in Exif, from 1 to 8.
  bool chroma_has_own_codes = true;  ///< Whether its Huffman tables differ from luma's.

  [[nodiscard]] TENSORPREP_HOST_DEVICE Size mcus() const {
    return {ceil_div(stored.width, kBlockSide * luma_sampling.width),
            ceil_div(stored.height, kBlockSide * luma_sampling.height)};
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int mcu_count() const { return mcus().width * mcus().height; }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int luma_blocks_per_mcu() const {
    return luma_sampling.width * luma_sampling.height;
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int blocks_per_mcu() const {
    return luma_blocks_per_mcu() + components - 1;
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int blocks_per_mcu(int component) const {
    if (component == 0) return luma_blocks_per_mcu();
    return component < components ? 1 : 0;
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int blocks() const { return mcu_count() * blocks_per_mcu(); }

  [[nodiscard]] TENSORPREP_HOST_DEVICE Size upright() const {
    return swaps_axes(orientation) ? Size{stored.height, stored.width} : stored;
  }
};

/// A range of bits in `JpegPlan::scan` that one GPU thread decodes; papers on parallel Huffman decoding call
/// it a subsequence. It lies within one restart interval, but may begin and end in the middle of a code.
struct ScanPiece {
  std::uint32_t begin_bit = 0;
  std::uint32_t end_bit = 0;
  std::uint32_t first_block = 0;  ///< The first block of the whole restart interval.
  std::uint32_t end_block = 0;    ///< One past the last block of that interval.
};

struct JpegTables {
  HuffmanTables huffman;
  /// Each component's quantisation table, in row-major order rather than zigzag order.
  std::array<std::array<std::uint16_t, kBlockValues>, 3> quantisation;
};

struct alignas(16) BlockCoefficients {
  std::array<std::int16_t, kBlockValues> zigzag;
};

/// Lets a vector grow without zeros, which would be one more pass over memory that is not in the cache.
template <class T>
struct UninitialisedAllocator : std::allocator<T> {
  void construct(T* /*place*/) {}
};

struct JpegPlan {
  JpegFrame frame;
  JpegTables tables;
  std::vector<ScanPiece> pieces;
  /// The entropy-coded segments, joined without byte stuffing or restart markers, and then kScanPadding
  /// zeros.
  std::vector<std::uint8_t, UninitialisedAllocator<std::uint8_t>> scan;
  /// A progressive file's quantised coefficients, in MCU order. If there are any, `scan`, `pieces` and the
  /// Huffman tables are unused.
  std::vector<BlockCoefficients> coefficients;
  /// The number of bytes after the end-of-image marker, which are not decoded.
  std::size_t trailing_bytes = 0;

  /// The scan or the coefficients, whichever the plan has.
  [[nodiscard]] std::span<const std::byte> data() const {
    return coefficients.empty() ? std::as_bytes(std::span(scan)) : std::as_bytes(std::span(coefficients));
  }
};

}  // namespace tensorprep
