#include "lib/codecs/image/jpeg_plan.hpp"

#include <algorithm>

#include "lib/codecs/image/jpeg_decoder.hpp"

namespace tensorprep {
namespace {

/// Shorter pieces would mostly end before they fall into step.
constexpr std::size_t kMinPieceBytes = 128;

constexpr std::uint8_t kMarker = 0xff;

/// Returns false for a table that libjpeg would refuse or supply itself.
bool build_table(const JHUFF_TBL* source, int highest_symbol, HuffmanTable& table) {
  if (source == nullptr) return false;
  std::copy_n(source->huffval, table.symbols.size(), table.symbols.begin());
  int code = 0;
  int index = 0;
  for (int length = 1; length <= kLongestCodeBits; ++length, code *= 2) {
    const int count = source->bits[length];
    if (code + count >= 1 << length || index + count > std::ssize(table.symbols)) return false;
    if (length > kQuickCodeBits) {
      table.to_index[length - kQuickCodeBits - 1] = index - code;
      table.limit[length - kQuickCodeBits - 1] = (code + count) << (kLongestCodeBits - length);
    }
    for (const int end = index + count; index < end; ++index, ++code) {
      if (table.symbols[index] > highest_symbol) return false;
      if (const int spare = kQuickCodeBits - length; spare >= 0)
        std::fill_n(&table.quick[code << spare], 1 << spare, length << 8 | table.symbols[index]);
    }
  }
  return true;
}

bool build_tables(const jpeg_decompress_struct& state, JpegTables& tables) {
  const auto is_slot = [](int number) { return number >= 0 && number < NUM_HUFF_TBLS; };
  for (std::size_t index = 0; index < static_cast<std::size_t>(state.num_components); ++index) {
    const jpeg_component_info& component = state.comp_info[index];
    if (!is_slot(component.quant_tbl_no) || !is_slot(component.dc_tbl_no) || !is_slot(component.ac_tbl_no))
      return false;
    const JQUANT_TBL* steps = state.quant_tbl_ptrs[component.quant_tbl_no];
    if (steps == nullptr) return false;
    std::copy_n(steps->quantval, kBlockValues, tables.steps[index].begin());
    if (index < 2 &&
        !(build_table(state.dc_huff_tbl_ptrs[component.dc_tbl_no], 15, tables.huffman[2 * index]) &&
          build_table(state.ac_huff_tbl_ptrs[component.ac_tbl_no], 255, tables.huffman[2 * index + 1])))
      return false;
  }
  return true;
}

/// Moves bytes from `stream` to `scan`, without their stuffing, up to the next marker. Returns that marker,
/// or 0 at the file's end.
int take_interval(std::string_view& stream, std::vector<std::uint8_t>& scan) {
  while (true) {
    const std::size_t at = stream.find(static_cast<char>(kMarker));
    if (at == std::string_view::npos || at + 1 == stream.size()) return 0;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(stream.data());
    const int marker = bytes[at + 1];
    scan.insert(scan.end(), bytes, bytes + at + (marker == 0 ? 1 : 0));
    stream.remove_prefix(at + 2);
    if (marker != 0) return marker;
  }
}

/// Returns false unless restart markers come in order, and the last interval ends the image.
bool cut_scan(std::string_view stream, std::uint32_t restart_units, JpegPlan& plan) {
  const std::uint32_t blocks = plan.frame.blocks();
  const std::uint32_t interval_blocks =
      restart_units == 0 ? blocks : restart_units * plan.frame.unit_blocks();
  const auto piece_bits = static_cast<std::uint32_t>(
      8 * std::max(kMinPieceBytes, ceil_div<std::size_t>(stream.size(), kScanThreads)));
  plan.scan.reserve(stream.size() + kScanPadding);
  for (std::uint32_t first = 0, interval = 0; first < blocks; first += interval_blocks, ++interval) {
    const std::uint32_t end_block = std::min(first + interval_blocks, blocks);
    const auto begin = static_cast<std::uint32_t>(8 * plan.scan.size());
    const int marker = take_interval(stream, plan.scan);
    const auto end = static_cast<std::uint32_t>(8 * plan.scan.size());
    if (begin == end ||
        marker != (end_block == blocks ? JPEG_EOI : JPEG_RST0 + static_cast<int>(interval % 8)))
      return false;
    for (std::uint32_t bit = begin; bit < end; bit += piece_bits)
      plan.pieces.push_back({bit, std::min(bit + piece_bits, end), first, end_block});
  }
  plan.scan.resize(plan.scan.size() + kScanPadding);
  plan.trailing_bytes = stream.size();
  return true;
}

}  // namespace

std::unique_ptr<JpegPlan> plan_jpeg(const Bytes& file, const ImageHeader& header) {
  JpegDecoder decoder;
  const jpeg_decompress_struct& state = decoder.read_header(file.text());
  auto plan = std::make_unique<JpegPlan>();
  plan->frame = {header.stored, state.num_components, {1, 1}, header.orientation};
  if (state.num_components != 1) plan->frame.luma_blocks = {state.max_h_samp_factor, state.max_v_samp_factor};
  const std::string_view stream(reinterpret_cast<const char*>(state.src->next_input_byte),
                                state.src->bytes_in_buffer);
  if (!build_tables(state, plan->tables) || !cut_scan(stream, state.restart_interval, *plan)) return nullptr;
  return plan;
}

}  // namespace tensorprep
