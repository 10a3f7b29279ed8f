#pragma once

// Takes a progressive JPEG apart into its scans, and checks that together they send every bit of every
// coefficient once.

#include <optional>
#include <vector>

#include "lib/codecs/image/jpeg_decoder.hpp"

namespace tensorprep {

struct ProgressiveScan {
  struct Component {
    int index = 0;
    JHUFF_TBL table{};  ///< The DC or AC table in force. A DC refinement scan has none.
  };

  std::vector<Component> components;   ///< In the frame's order. An AC scan has one.
  int first = 0;                       ///< The band's first coefficient in zigzag order: the standard's Ss.
  int last = 0;                        ///< Se.
  int low_bit = 0;                     ///< Al: the lowest bit that this scan sends.
  bool is_refinement = false;          ///< Whether earlier scans sent the higher bits.
  std::uint32_t restart_interval = 0;  ///< In the scan's own MCUs, or 0 if it has no restart markers.
  /// Where each entropy-coded segment begins in `ProgressiveScans::data`, and then where the last one ends.
  std::vector<std::uint32_t> segment_bounds;
};

struct ProgressiveScans {
  std::vector<ProgressiveScan> scans;
  /// All segments, without byte stuffing or markers, and then kScanPadding zeros.
  std::vector<std::uint8_t> data;
  std::size_t trailing_bytes = 0;  ///< After the end-of-image marker.
};

/// Continues where `JpegDecoder::read_header` stopped. Returns none if the progression is irregular or
/// incomplete, or if anything but Huffman tables, restart intervals and comments lies between the scans.
std::optional<ProgressiveScans> read_progressive_scans(const jpeg_decompress_struct& state);

}  // namespace tensorprep
