#pragma once

// What the back ends are told about a sequential JPEG of one scan, all worked out on the host.

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/common/host_device.hpp"
#include "kernels/common/orientation.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

constexpr int kBlockSide = 8;
constexpr int kBlockValues = kBlockSide * kBlockSide;
constexpr int kQuickCodeBits = 10;
constexpr int kLongestCodeBits = 16;

/// Threads that share one image's bits.
constexpr int kScanThreads = 512;

/// Zero bytes after a scan: a damaged one is read for up to a block past its end.
constexpr std::size_t kScanPadding = 288;

struct alignas(16) HuffmanTable {
  static constexpr int kLongLengths = kLongestCodeBits - kQuickCodeBits;

  /// By a code's first bits: its length << 8 | its symbol, or 0 if it is longer.
  std::array<std::uint16_t, 1 << kQuickCodeBits> quick;
  /// For each longer length: the first 16 bits that begin no code so short, and what makes a code its index.
  std::array<std::uint32_t, kLongLengths> limit;
  std::array<std::int32_t, kLongLengths> to_index;
  std::array<std::uint8_t, 256> symbols;
};

/// Luma DC, luma AC, chroma DC, chroma AC.
using HuffmanTables = std::array<HuffmanTable, 4>;

/// Blocks come in units: luma's, row by row, and then one each of Cb and Cr.
struct JpegFrame {
  Size stored;
  int components = 3;
  Size luma_blocks{1, 1};  ///< In a unit.
  int orientation = 1;

  [[nodiscard]] TENSORPREP_HOST_DEVICE Size units() const {
    return {ceil_div(stored.width, kBlockSide * luma_blocks.width),
            ceil_div(stored.height, kBlockSide * luma_blocks.height)};
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int unit_count() const { return units().width * units().height; }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int unit_luma() const {
    return luma_blocks.width * luma_blocks.height;
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int unit_blocks() const { return unit_luma() + components - 1; }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int blocks() const { return unit_count() * unit_blocks(); }

  /// Planes lie one after another, each a whole number of blocks. These two count in blocks.
  [[nodiscard]] TENSORPREP_HOST_DEVICE int plane_start(int component) const {
    return component == 0 ? 0 : unit_count() * (unit_luma() + component - 1);
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE int plane_width(int component) const {
    return units().width * (component == 0 ? luma_blocks.width : 1);
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE Size upright() const {
    return swaps_axes(orientation) ? Size{stored.height, stored.width} : stored;
  }
};

/// The bits that one thread walks, and the blocks of the restart interval that they belong to.
struct ScanPiece {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t first_block = 0;
  std::uint32_t end_block = 0;
};

struct JpegTables {
  HuffmanTables huffman;
  std::array<std::array<std::uint16_t, kBlockValues>, 3> steps;  ///< Of quantisation, in rows.
};

struct JpegPlan {
  JpegFrame frame;
  JpegTables tables;
  std::vector<ScanPiece> pieces;
  std::vector<std::uint8_t> scan;  ///< Without stuffed bytes and markers; padded.
  std::size_t trailing_bytes = 0;  ///< What follows the end marker in the file, and is not decoded.
};

}  // namespace tensorprep
