#include "lib/codecs/image/jpeg_plan.hpp"

#include <algorithm>

#include "lib/codecs/image/jpeg_decoder.hpp"
#include "lib/codecs/image/jpeg_progressive.hpp"
#include "lib/codecs/image/jpeg_unstuff.hpp"

namespace tensorprep {
namespace {

/// Assigns the canonical Huffman codes. Returns false for a table that libjpeg would refuse, or for a missing
/// one, which libjpeg might replace with a default.
bool build_huffman_table(const JHUFF_TBL* source, int max_symbol, HuffmanTable& table) {
  if (source == nullptr) return false;
  std::copy_n(source->huffval, table.symbols.size(), table.symbols.begin());
  int code = 0;
  int index = 0;
  for (int length = 1; length <= kMaxCodeBits; ++length, code *= 2) {
    const int count = source->bits[length];
    if (code + count >= 1 << length || index + count > std::ssize(table.symbols)) return false;
    if (length > kLookupBits) {
      table.symbol_offset[length - kLookupBits - 1] = index - code;
      table.code_limit[length - kLookupBits - 1] = (code + count) << (kMaxCodeBits - length);
    }
    for (const int end = index + count; index < end; ++index, ++code) {
      if (table.symbols[index] > max_symbol) return false;
      if (const int spare_bits = kLookupBits - length; spare_bits >= 0)
        std::fill_n(&table.lookup[code << spare_bits], 1 << spare_bits, length << 8 | table.symbols[index]);
    }
  }
  return true;
}

bool copy_quantisation_tables(const jpeg_decompress_struct& state, JpegTables& tables) {
  for (int index = 0; index < state.num_components; ++index) {
    const int slot = state.comp_info[index].quant_tbl_no;
    if (slot < 0 || slot >= NUM_QUANT_TBLS || state.quant_tbl_ptrs[slot] == nullptr) return false;
    std::ranges::copy(state.quant_tbl_ptrs[slot]->quantval, tables.quantisation[index].begin());
  }
  return true;
}

bool build_huffman_tables(const jpeg_decompress_struct& state, HuffmanTables& tables) {
  const auto is_slot = [](int number) { return number >= 0 && number < NUM_HUFF_TBLS; };
  for (std::size_t index = 0; index < static_cast<std::size_t>(state.num_components); ++index) {
    const jpeg_component_info& component = state.comp_info[index];
    if (!is_slot(component.dc_tbl_no) || !is_slot(component.ac_tbl_no)) return false;
    if (index < 2 &&
        !(build_huffman_table(state.dc_huff_tbl_ptrs[component.dc_tbl_no], 15, tables[2 * index]) &&
          build_huffman_table(state.ac_huff_tbl_ptrs[component.ac_tbl_no], 255, tables[2 * index + 1])))
      return false;
  }
  return true;
}

/// Fills in the plan's scan and cuts it into pieces. `restart_interval` counts MCUs, and is 0 if there are no
/// restart markers. Returns false unless every segment holds data, the restart markers come in order, and the
/// end-of-image marker follows the last segment.
bool split_scan(std::span<const std::uint8_t> stream, std::uint32_t restart_interval, JpegPlan& plan) {
  const std::uint32_t blocks = plan.frame.blocks();
  const std::uint32_t interval_blocks =
      restart_interval == 0 ? blocks : restart_interval * plan.frame.blocks_per_mcu();
  plan.pieces.reserve(8 * stream.size() / kScanPieceBits + 1);
  plan.scan.resize(stream.size() + kScanPadding);
  std::uint8_t* out = plan.scan.data();
  for (std::uint32_t first = 0, interval = 0; first < blocks; first += interval_blocks, ++interval) {
    const std::uint32_t end_block = std::min(first + interval_blocks, blocks);
    const auto begin = static_cast<std::uint32_t>(8 * (out - plan.scan.data()));
    const int marker = unstuff_segment(stream, out);
    const auto end = static_cast<std::uint32_t>(8 * (out - plan.scan.data()));
    if (begin == end ||
        marker != (end_block == blocks ? JPEG_EOI : JPEG_RST0 + static_cast<int>(interval % 8)))
      return false;
    stream = stream.subspan(2);
    for (std::uint32_t bit = begin; bit < end; bit += kScanPieceBits)
      plan.pieces.push_back({bit, std::min(bit + kScanPieceBits, end), first, end_block});
  }
  plan.scan.resize(std::fill_n(out, kScanPadding, 0) - plan.scan.data());
  plan.trailing_bytes = stream.size();
  return true;
}

}  // namespace

std::unique_ptr<JpegPlan> plan_jpeg(const Bytes& file, const ImageHeader& header) {
  JpegDecoder decoder;
  const jpeg_decompress_struct& state = decoder.read_header(file.text());
  auto plan = std::make_unique<JpegPlan>();
  plan->frame = {header.stored, state.num_components, {1, 1}, header.orientation};
  if (state.num_components != 1)
    plan->frame.luma_sampling = {state.max_h_samp_factor, state.max_v_samp_factor};
  if (!copy_quantisation_tables(state, plan->tables)) return nullptr;
  if (state.progressive_mode != 0) return decode_progressive_scans(state, *plan) ? std::move(plan) : nullptr;
  const std::span stream(state.src->next_input_byte, state.src->bytes_in_buffer);
  HuffmanTables& codes = plan->tables.huffman;
  if (!build_huffman_tables(state, codes) || !split_scan(stream, state.restart_interval, *plan))
    return nullptr;
  plan->frame.chroma_has_own_codes = codes[0] != codes[2] || codes[1] != codes[3];
  return plan;
}

}  // namespace tensorprep
