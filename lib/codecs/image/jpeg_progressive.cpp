// The scans take turns on one stripe of MCU rows after another, so that a block stays in the cache from its
// first scan to its last.

#include "lib/codecs/image/jpeg_progressive.hpp"

#include "lib/codecs/image/jpeg_scan_decoder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/codecs/image/jpeg_progressive.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

/// The same code is compiled for each SIMD target, because the later ones shift and count bits more quickly.
HWY_FLATTEN bool decode_stripe(ProgressiveScanDecoder& decoder, const McuStripe& stripe) {
  return decoder.decode(stripe);
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {
namespace {

HWY_EXPORT(decode_stripe);

constexpr int kStripeBlocks = 1024;

}  // namespace

bool decode_progressive_scans(const jpeg_decompress_struct& state, JpegPlan& plan) {
  const std::optional<ProgressiveScans> file = read_progressive_scans(state);
  if (!file) return false;
  const JpegFrame& frame = plan.frame;
  std::vector<ProgressiveScanDecoder> decoders;
  decoders.reserve(file->scans.size());
  for (const ProgressiveScan& scan : file->scans) {
    if (!decoders.emplace_back(frame, scan, file->data.data()).prepare()) return false;
  }
  const int row_blocks = frame.mcus().width * frame.blocks_per_mcu();
  const int stripe_rows = ceil_div(kStripeBlocks, row_blocks);
  std::vector<std::uint64_t> nonzero_masks;
  plan.coefficients.reserve(frame.blocks());
  for (int row = 0; row < frame.mcus().height; row += stripe_rows) {
    const int end_row = std::min(row + stripe_rows, frame.mcus().height);
    const std::size_t first_block = plan.coefficients.size();
    plan.coefficients.resize(static_cast<std::size_t>(end_row) * row_blocks);
    nonzero_masks.assign(plan.coefficients.size() - first_block, 0);
    const McuStripe stripe{row, end_row, &plan.coefficients[first_block], nonzero_masks.data()};
    for (ProgressiveScanDecoder& decoder : decoders) {
      if (!HWY_DYNAMIC_DISPATCH(decode_stripe)(decoder, stripe)) return false;
    }
  }
  plan.trailing_bytes = file->trailing_bytes;
  return std::ranges::all_of(decoders, &ProgressiveScanDecoder::has_used_up_interval);
}

}  // namespace tensorprep
#endif
