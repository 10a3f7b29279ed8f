#pragma once

// Huffman-decodes one scan of a progressive JPEG into the blocks that all of its scans share.

#include "lib/codecs/image/jpeg_codes.hpp"
#include "lib/codecs/image/jpeg_refinement.hpp"

namespace tensorprep {

/// Some consecutive rows of the frame's MCUs, and their blocks.
struct McuStripe {
  int first_mcu_row = 0;
  int end_mcu_row = 0;
  BlockCoefficients* blocks = nullptr;
  std::uint64_t* nonzero_masks = nullptr;  ///< Bit i is set if a block's AC coefficient i is not zero.
};

/// What a scan carries from one block to the next, within a restart interval. Each function reads one
/// block's share of its kind of scan, and returns false if that is damaged.
struct ProgressiveBlockReader {
  ScanBits bits;
  int end_of_band_run = 0;  ///< The number of further blocks that get no new coefficient.
  unsigned first = 0;
  unsigned last = 0;
  int step = 0;  ///< The weight of the scan's lowest bit.

  bool read_dc(const ScanCodeTable& table, int& predictor, BlockCoefficients& block) {
    const ScanCode& code = table.find(bits);
    predictor += code.value(bits) * step;
    bits.skip(code.length);
    block.zigzag[0] = static_cast<std::int16_t>(predictor);
    return code.advance != ScanCode::kInvalid && block.zigzag[0] == predictor;
  }

  bool refine_dc(BlockCoefficients& block) {
    block.zigzag[0] = static_cast<std::int16_t>(block.zigzag[0] | bits.peek(0, 1) * step);
    bits.skip(1);
    return true;
  }

  bool read_ac(const ScanCodeTable& table, BlockCoefficients& block, std::uint64_t& nonzero_mask) {
    if (end_of_band_run > 0) {
      --end_of_band_run;
      return true;
    }
    std::uint64_t mask = nonzero_mask;
    for (unsigned at = first - 1; at != last;) {
      const ScanCode& code = table.find(bits);
      at += code.advance;
      if (at > last) {
        if (code.advance != ScanCode::kEndOfBand) return false;
        end_of_band_run = code.end_of_band_run(bits) - 1;
        bits.skip(code.length);
        break;
      }
      block.zigzag[at] = static_cast<std::int16_t>(code.value(bits) * step);
      mask |= std::uint64_t{code.has_value} << at;
      bits.skip(code.length);
    }
    nonzero_mask = mask;
    return true;
  }

  bool refine_ac(const ScanCodeTable& table, BlockCoefficients& block, std::uint64_t& nonzero_mask) {
    // Coefficients outside the band count as zeros, since they get no corrections.
    const std::uint64_t known = nonzero_mask & ~std::uint64_t{0} << first & ~std::uint64_t{0} >> (63 - last);
    std::uint64_t corrections = 0;
    if (end_of_band_run > 0) {
      --end_of_band_run;
      if (known == 0) return true;
      bits.shift_into(corrections, 0, std::popcount(known));
    } else {
      refinement::ZeroIndex zeros;
      const unsigned nonzeros = zeros.build(known);
      std::uint64_t mask = nonzero_mask;
      for (unsigned zero = first - 1, corrected = 0; zero + corrected != last;) {
        const ScanCode& code = table.find(bits);
        if (code.advance >= ScanCode::kEndOfBand) {
          if (code.advance == ScanCode::kInvalid) return false;
          end_of_band_run = code.end_of_band_run(bits) - 1;
          bits.shift_into(corrections, code.length, nonzeros - corrected);
          break;
        }
        zero += code.advance;
        const unsigned passed = zeros.nonzeros_before(zero);
        const unsigned at = zero + passed;
        if (at > last) return false;
        block.zigzag[at] = static_cast<std::int16_t>((2 * code.raw_bits(bits) - code.raw_mask) * step);
        mask |= std::uint64_t{code.has_value} << at;
        bits.shift_into(corrections, code.length, passed - corrected);
        corrected = passed;
      }
      nonzero_mask = mask;
    }
    if (corrections != 0)
      refinement::apply_corrections(known, corrections, static_cast<std::int16_t>(step), block);
    return true;
  }
};

/// Walks through the MCUs and restart intervals of one scan.
class ProgressiveScanDecoder {
 public:
  ProgressiveScanDecoder(const JpegFrame& frame, const ProgressiveScan& scan, const std::uint8_t* data)
      : frame_(frame), scan_(scan), data_(data), mcus_(frame.mcus()) {
    // In a scan of one component an MCU is a single block, and none lies wholly outside the picture.
    if (scan.components.size() == 1 && scan.components[0].index == 0) {
      mcus_ = {ceil_div(frame.stored.width, kBlockSide), ceil_div(frame.stored.height, kBlockSide)};
      split_ = frame.luma_sampling;
    }
    for (std::size_t member = 0; member < scan.components.size(); ++member) {
      const int index = scan.components[member].index;
      const int first = index == 0 ? 0 : frame.luma_blocks_per_mcu() + index - 1;
      const int count = index == 0 && scan.components.size() > 1 ? frame.luma_blocks_per_mcu() : 1;
      for (int block = 0; block < count; ++block) mcu_blocks_.push_back({first + block, member});
    }
    reader_ = {.first = static_cast<unsigned>(scan.first),
               .last = static_cast<unsigned>(scan.last),
               .step = 1 << scan.low_bit};
  }

  /// Returns false if a table is invalid, or the scan has the wrong number of restart markers.
  bool prepare() {
    tables_.reserve(scan_.components.size());
    for (const ProgressiveScan::Component& component : scan_.components) {
      if (!tables_.emplace_back().build(component.table, scan_)) return false;
    }
    const int mcus = mcus_.width * mcus_.height;
    interval_ = scan_.restart_interval == 0 ? mcus : static_cast<int>(scan_.restart_interval);
    if (std::ssize(scan_.segment_bounds) != ceil_div(mcus, interval_) + 1) return false;
    begin_interval();
    return true;
  }

  /// Stripes must come in order. Returns false if the scan is damaged.
  bool decode(const McuStripe& stripe) {
    const ScanCodeTable* tables = tables_.data();
    BlockCoefficients* blocks = stripe.blocks;
    std::uint64_t* masks = stripe.nonzero_masks;
    if (scan_.first == 0) {
      return for_each_mcu(stripe, [=, this](auto& reader, int mcu) {
        for (const auto& [offset, member] : mcu_blocks_) {
          BlockCoefficients& block = blocks[mcu + offset];
          if (!(scan_.is_refinement ? reader.refine_dc(block)
                                    : reader.read_dc(tables[member], dc_predictors_[member], block)))
            return false;
        }
        return true;
      });
    }
    blocks += mcu_blocks_[0].offset;
    masks += mcu_blocks_[0].offset;
    if (scan_.is_refinement) {
      return for_each_mcu(
          stripe, [=](auto& reader, int mcu) { return reader.refine_ac(*tables, blocks[mcu], masks[mcu]); });
    }
    return for_each_mcu(
        stripe, [=](auto& reader, int mcu) { return reader.read_ac(*tables, blocks[mcu], masks[mcu]); });
  }

  /// Whether the present restart interval has left nothing but the padding to a whole byte.
  [[nodiscard]] bool has_used_up_interval() const {
    return end_bit_ - reader_.bits.position() < 8 && reader_.end_of_band_run == 0;
  }

 private:
  struct McuBlock {
    int offset;          ///< Among the blocks of the frame's MCU.
    std::size_t member;  ///< Which of the scan's components it belongs to.
  };

  void begin_interval() {
    reader_.bits = {data_, scan_.segment_bounds[segment_]};
    end_bit_ = std::size_t{8} * scan_.segment_bounds[++segment_];
    dc_predictors_ = {};
    mcus_left_ = interval_;
  }

  /// Calls `read` for each of the scan's MCUs in the stripe, with the index in the stripe of the block that
  /// its offsets count from.
  template <class Read>
  bool for_each_mcu(const McuStripe& stripe, Read read) {
    const int stride = frame_.blocks_per_mcu();
    const int x_shift = split_.width - 1;
    const int rows =
        std::min(stripe.end_mcu_row * split_.height, mcus_.height) - stripe.first_mcu_row * split_.height;
    for (int y = 0; y < rows; ++y) {
      const int row_start =
          y / split_.height * frame_.mcus().width * stride + y % split_.height * split_.width;
      for (int x = 0; x < mcus_.width;) {
        if (mcus_left_ == 0) {
          if (!has_used_up_interval()) return false;
          begin_interval();
        }
        const int end = std::min(x + mcus_left_, mcus_.width);
        mcus_left_ -= end - x;
        ProgressiveBlockReader reader = reader_;  // A copy can stay in registers.
        for (; x < end; ++x) {
          // One MCU reads less than kScanPadding, so the bounds are checked only after it.
          if (!read(reader, row_start + (x >> x_shift) * stride + (x & x_shift)) ||
              reader.bits.position() > end_bit_)
            return false;
        }
        reader_ = reader;
      }
    }
    return true;
  }

  const JpegFrame& frame_;
  const ProgressiveScan& scan_;
  const std::uint8_t* data_;
  Size mcus_;         // The scan's own.
  Size split_{1, 1};  // How many of them one of the frame's MCUs holds.
  std::vector<McuBlock> mcu_blocks_;
  std::vector<ScanCodeTable> tables_;
  int interval_ = 0;
  ProgressiveBlockReader reader_;
  std::array<int, 3> dc_predictors_{};
  std::size_t segment_ = 0;
  std::size_t end_bit_ = 0;
  int mcus_left_ = 0;
};

}  // namespace tensorprep
