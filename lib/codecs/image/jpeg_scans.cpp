#include "lib/codecs/image/jpeg_scans.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/jpeg/plan.hpp"
#include "lib/codecs/image/jpeg_unstuff.hpp"

namespace tensorprep {
namespace {

using ByteSpan = std::span<const std::uint8_t>;

constexpr int kDefineHuffmanTables = 0xc4;
constexpr int kStartOfScan = 0xda;
constexpr int kDefineRestartInterval = 0xdd;
constexpr int kMaxLowBit = 13;

class ScanParser {
 public:
  /// libjpeg has consumed the first scan's header, so the parser steps back to read it like the others.
  explicit ScanParser(const jpeg_decompress_struct& state)
      : components_(state.comp_info, state.num_components),
        stream_(state.src->next_input_byte - 2 - (6 + 2 * std::ptrdiff_t{state.comps_in_scan}),
                state.src->next_input_byte + state.src->bytes_in_buffer),
        restart_interval_(state.restart_interval),
        low_bits_(components_.size() * kBlockValues, kUnsent) {
    for (int slot = 0; slot < NUM_HUFF_TBLS; ++slot) {
      if (state.dc_huff_tbl_ptrs[slot] != nullptr) tables_[0][slot] = *state.dc_huff_tbl_ptrs[slot];
      if (state.ac_huff_tbl_ptrs[slot] != nullptr) tables_[1][slot] = *state.ac_huff_tbl_ptrs[slot];
    }
    result_.data.resize(stream_.size() + kScanPadding);
    data_end_ = result_.data.data();
  }

  std::optional<ProgressiveScans> parse() && {
    while (next_marker() != JPEG_EOI) {
      if (!read_marker_segment()) return std::nullopt;
    }
    // libjpeg smooths the blocks of a picture that lacks some bits.
    if (std::ranges::any_of(low_bits_, [](int bit) { return bit != 0; })) return std::nullopt;
    result_.data.resize(std::fill_n(data_end_, kScanPadding, 0) - result_.data.data());
    result_.trailing_bytes = stream_.size() - 2;
    return std::move(result_);
  }

 private:
  static constexpr int kUnsent = -1;

  /// Returns 0 unless the stream is at a marker.
  [[nodiscard]] int next_marker() const {
    return stream_.size() >= 2 && stream_[0] == kMarkerPrefix ? stream_[1] : 0;
  }

  bool read_marker_segment() {
    if (stream_.size() < 4) return false;
    const int marker = next_marker();
    const std::size_t length = stream_[2] << 8 | stream_[3];
    if (length < 2 || 2 + length > stream_.size()) return false;
    const ByteSpan body = stream_.subspan(4, length - 2);
    stream_ = stream_.subspan(2 + length);
    switch (marker) {
      case kDefineHuffmanTables: return define_tables(body);
      case kStartOfScan: return read_scan(body);
      case kDefineRestartInterval:
        if (body.size() != 2) return false;
        restart_interval_ = body[0] << 8 | body[1];
        return true;
      default: return marker == JPEG_COM;
    }
  }

  bool define_tables(ByteSpan body) {
    while (body.size() > kMaxCodeBits) {
      const std::size_t table_class = body[0] >> 4;
      const std::size_t slot = body[0] & 15;
      const ByteSpan counts = body.subspan(1, kMaxCodeBits);
      const std::size_t symbols = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
      body = body.subspan(1 + kMaxCodeBits);
      if (table_class >= tables_.size() || slot >= NUM_HUFF_TBLS ||
          symbols > std::min(body.size(), sizeof JHUFF_TBL::huffval))
        return false;
      JHUFF_TBL& table = tables_[table_class][slot].emplace(JHUFF_TBL{});
      std::ranges::copy(counts, &table.bits[1]);
      std::ranges::copy(body.first(symbols), table.huffval);
      body = body.subspan(symbols);
    }
    return body.empty();
  }

  bool read_scan(ByteSpan header) {
    if (header.empty() || header[0] == 0 || header.size() != 4 + 2 * std::size_t{header[0]} ||
        result_.scans.size() == kMaxJpegScans)
      return false;
    const ByteSpan parameters = header.last(3);
    const int high_bit = parameters[2] >> 4;
    ProgressiveScan scan{.first = parameters[0],
                         .last = parameters[1],
                         .low_bit = parameters[2] & 15,
                         .is_refinement = high_bit != 0,
                         .restart_interval = restart_interval_};
    const bool is_legal_band = scan.first == 0
                                   ? scan.last == 0
                                   : scan.first <= scan.last && scan.last < kBlockValues && header[0] == 1;
    if (!is_legal_band || scan.low_bit > kMaxLowBit || (scan.is_refinement && high_bit != scan.low_bit + 1))
      return false;
    for (std::size_t index = 0; index < header[0]; ++index) {
      if (!add_component(header[1 + 2 * index], header[2 + 2 * index], scan)) return false;
    }
    if (!read_entropy_coded_segments(scan)) return false;
    result_.scans.push_back(std::move(scan));
    return true;
  }

  bool add_component(int id, int table_slots, ProgressiveScan& scan) {
    if (std::ranges::count(components_, id, &jpeg_component_info::component_id) != 1) return false;
    const int index =
        std::ranges::find(components_, id, &jpeg_component_info::component_id) - components_.begin();
    if ((!scan.components.empty() && index <= scan.components.back().index) || !record_progress(index, scan))
      return false;
    scan.components.push_back({index});
    const bool is_ac = scan.first != 0;
    if (!is_ac && scan.is_refinement) return true;
    const int slot = is_ac ? table_slots & 15 : table_slots >> 4;
    const auto& tables = tables_[is_ac ? 1 : 0];
    if (slot >= NUM_HUFF_TBLS || !tables[slot]) return false;
    scan.components.back().table = *tables[slot];
    return true;
  }

  /// Returns false unless the scan continues each of its coefficients where the last one left off. A
  /// component's first scan must be of DC.
  bool record_progress(std::size_t component, const ProgressiveScan& scan) {
    int* low_bits = &low_bits_[component * kBlockValues];
    for (int index = scan.first; index <= scan.last; ++index) {
      if (low_bits[index] != (scan.is_refinement ? scan.low_bit + 1 : kUnsent)) return false;
      low_bits[index] = scan.low_bit;
    }
    return low_bits[0] != kUnsent;
  }

  /// Undoes the byte stuffing, and stops at the first marker that is not the next restart marker.
  bool read_entropy_coded_segments(ProgressiveScan& scan) {
    scan.segment_bounds.push_back(data_end_ - result_.data.data());
    for (int restarts = 0;; stream_ = stream_.subspan(2)) {
      const std::uint8_t* const begin = data_end_;
      const int marker = unstuff_segment(stream_, data_end_);
      if (marker == 0 || data_end_ == begin) return false;
      scan.segment_bounds.push_back(data_end_ - result_.data.data());
      if (marker != JPEG_RST0 + restarts++ % 8) return true;
    }
  }

  std::span<const jpeg_component_info> components_;
  ByteSpan stream_;
  std::uint32_t restart_interval_;
  std::array<std::array<std::optional<JHUFF_TBL>, NUM_HUFF_TBLS>, 2> tables_;  // DC, and then AC.
  std::vector<int> low_bits_;  // The lowest bit sent so far, of each coefficient of each component.
  ProgressiveScans result_;
  std::uint8_t* data_end_;  // Of the segments so far.
};

}  // namespace

std::optional<ProgressiveScans> read_progressive_scans(const jpeg_decompress_struct& state) {
  return ScanParser(state).parse();
}

}  // namespace tensorprep
