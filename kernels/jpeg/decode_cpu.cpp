// Decodes one row of MCUs at a time, so that the planes stay in the cache. This file is compiled once for
// each SIMD target.

#include "kernels/jpeg/decode.hpp"
#include "kernels/jpeg/pixel.hpp"
#include "kernels/jpeg/scan_reader.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/jpeg/decode_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

namespace tensorprep::HWY_NAMESPACE {
namespace {

/// Declines every file, because libjpeg is quicker on targets without vectors of a fixed size.
bool decode_jpeg(const JpegPlan& /*plan*/, std::uint8_t* /*pixels*/, const Rect& /*wanted*/) { return false; }

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE

#else

#include "kernels/jpeg/blocks_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

using blocks::BlockGroup;
using blocks::kLanes;

/// This is not inlined, so that the Huffman loop has every register to itself.
HWY_NOINLINE bool read_block(ScanReader& reader, int component, std::int16_t* out) {
  return reader.read_block(component, BlockGroup::kOffsets.data(), out);
}

HWY_NOINLINE void copy_block(const BlockCoefficients& block, std::int16_t* HWY_RESTRICT out) {
#pragma GCC unroll 64
  for (std::size_t index = 0; index < kBlockValues; ++index)
    out[BlockGroup::kOffsets[index]] = block.zigzag[index];
}

/// A ring buffer of one component's samples. It holds two rows of MCUs, because chroma upsampling reads
/// across the boundary between them.
class PlaneRows {
 public:
  PlaneRows(Size sampling, int mcus_per_row)
      : pitch_(round_up<std::size_t>(mcus_per_row, kLanes) * sampling.width * kBlockSide),
        rows_(std::size_t{2} * sampling.height * kBlockSide),
        samples_(pitch_ * rows_) {}

  [[nodiscard]] std::size_t pitch() const { return pitch_; }
  std::uint8_t* row(std::size_t y) { return &samples_[y % rows_ * pitch_]; }

 private:
  std::size_t pitch_;
  std::size_t rows_;
  std::vector<std::uint8_t> samples_;
};

/// The MCUs along one axis that some pixels need. Chroma upsampling reads a sample beyond them, which is two
/// pixels.
struct McuRange {
  McuRange(int first_pixel, int pixels, int mcu_side, int picture_side)
      : begin(std::max(first_pixel - 2, 0) / mcu_side),
        end(ceil_div(std::min(first_pixel + pixels + 2, picture_side), mcu_side)),
        begin_pixel(begin * mcu_side),
        end_pixel(std::min(end * mcu_side, picture_side)) {}

  int begin;
  int end;
  int begin_pixel;
  int end_pixel;
};

/// Its planes hold only the wanted columns of MCUs, which it finishes as if they were the whole picture.
class Decoder {
 public:
  Decoder(const JpegPlan& plan, const McuRange& columns)
      : frame_(plan.frame),
        columns_(columns),
        width_(columns.end_pixel - columns.begin_pixel),
        next_block_(plan.coefficients.data()),
        groups_(frame_.blocks_per_mcu()),
        vertical_sums_(ceil_div<std::size_t>(width_, 2) + 2),
        upsampled_(4 * vertical_sums_.size()) {
    if (plan.coefficients.empty()) reader_.emplace(plan);
    for (int component = 0; component < frame_.components; ++component) {
      planes_.emplace_back(sampling_of(component), columns.end - columns.begin);
      quantisations_.emplace_back(plan.tables.quantisation[component]);
    }
  }

  /// Decodes a row of MCUs into the planes, kLanes MCUs at a time. Returns false if the scan is damaged.
  bool decode_mcu_row(std::size_t mcu_y) {
    if (!skip_mcus(columns_.begin)) return false;
    const std::size_t mcus = columns_.end - columns_.begin;
    for (std::size_t first = 0; first < mcus; first += kLanes) {
      const std::size_t count = std::min(kLanes, mcus - first);
      if (!read_mcus(count)) return false;
      BlockGroup* group = groups_.data();
      for (int component = 0; component < frame_.components; ++component) {
        const auto [horizontal, vertical] = sampling_of(component);
        PlaneRows& plane = planes_[component];
        for (int y = 0; y < vertical; ++y) {
          std::uint8_t* out =
              plane.row((mcu_y * vertical + y) * kBlockSide) + first * horizontal * kBlockSide;
          for (int x = 0; x < horizontal; ++x, ++group, out += kLanes * kBlockSide) {
            if (x * kLanes < count * horizontal &&
                !blocks::reconstruct(*group, count * horizontal - x * kLanes, quantisations_[component], out,
                                     plane.pitch()))
              return false;
          }
        }
      }
    }
    return skip_mcus(frame_.mcus().width - columns_.end);
  }

  /// Huffman-decodes MCUs and drops them. Those after the last that is wanted are read too, since damage
  /// there must fail the file as it does in libjpeg.
  bool skip_mcus(int count) {
    if (!reader_) {
      next_block_ += static_cast<std::ptrdiff_t>(count) * frame_.blocks_per_mcu();
      return true;
    }
    for (int mcu = 0; mcu < count; ++mcu) {
      for (int block = 0; block < frame_.blocks_per_mcu(); ++block) {
        if (!read_block(*reader_, component_of(block), dropped_.block(0))) return false;
      }
    }
    return true;
  }

  HWY_FLATTEN void finish_row(int y, std::uint8_t* pixels) {
    const std::size_t first = static_cast<std::size_t>(y) * frame_.stored.width + columns_.begin_pixel;
    const std::uint8_t* luma = planes_[0].row(y);
    if (frame_.components == 1) {
      std::memcpy(pixels + first, luma, width_);
      return;
    }
    const std::uint8_t* cb = upsample_chroma_row(1, y);
    const std::uint8_t* cr = upsample_chroma_row(2, y);
    std::uint32_t* out = reinterpret_cast<std::uint32_t*>(pixels) + first;
    for (std::size_t x = blocks::convert_colours(luma, cb, cr, width_, out); x < width_; ++x)
      out[x] = ycbcr_to_rgb(luma[x], cb[x], cr[x]);
  }

 private:
  [[nodiscard]] Size sampling_of(int component) const {
    return component == 0 ? frame_.luma_sampling : Size{1, 1};
  }

  [[nodiscard]] int component_of(int block) const {
    return std::max(block - frame_.luma_blocks_per_mcu() + 1, 0);
  }

  /// Huffman-decodes or copies `count` MCUs into `groups_`.
  bool read_mcus(std::size_t count) {
    const std::size_t horizontal = frame_.luma_sampling.width;
    for (std::size_t mcu = 0; mcu < count; ++mcu) {
      for (int block = 0; block < frame_.blocks_per_mcu(); ++block) {
        const int component = component_of(block);
        // Each row of luma blocks fills `horizontal` groups from left to right. Cb and Cr have one group
        // each.
        const std::size_t x = component == 0 ? mcu * horizontal + (block & (horizontal - 1)) : mcu;
        const std::size_t row_start = component == 0 ? block & ~(horizontal - 1) : block;
        std::int16_t* out = groups_[row_start + x / kLanes].block(x % kLanes);
        if (!reader_) {
          copy_block(*next_block_++, out);
        } else if (!read_block(*reader_, component, out)) {
          return false;
        }
      }
    }
    return true;
  }

  /// Returns the chroma of pixel row `y` at full width. It upsamples vertically first, and then horizontally.
  const std::uint8_t* upsample_chroma_row(int component, int y) {
    PlaneRows& plane = planes_[component];
    if (frame_.luma_sampling.width == 1) return plane.row(y);
    const bool is_420 = frame_.luma_sampling.height == 2;
    const std::uint8_t* near = plane.row(is_420 ? y / 2 : y);
    const std::uint8_t* far = plane.row(is_420 ? second_nearest_sample(y, frame_.stored.height) : y);
    const std::size_t count = vertical_sums_.size() - 2;
    std::uint16_t* sums = vertical_sums_.data();
    for (std::size_t x = 0; x < count; ++x) sums[x + 1] = 3 * near[x] + far[x];
    sums[0] = sums[1];
    sums[count + 1] = sums[count];
    std::uint8_t* out = &upsampled_[(component - 1) * upsampled_.size() / 2];
    const std::uint16_t even = upsampling_bias(frame_, 0);
    const std::uint16_t odd = upsampling_bias(frame_, 1);
    for (std::size_t x = 0; x < count; ++x) {
      out[2 * x] = static_cast<std::uint16_t>(3 * sums[x + 1] + sums[x] + even) >> 4;
      out[2 * x + 1] = static_cast<std::uint16_t>(3 * sums[x + 1] + sums[x + 2] + odd) >> 4;
    }
    return out;
  }

  BlockGroup dropped_{};
  const JpegFrame frame_;
  const McuRange columns_;
  const std::size_t width_;
  std::vector<blocks::Quantisation> quantisations_;
  std::optional<ScanReader> reader_;  // Unset if the plan holds coefficients.
  const BlockCoefficients* next_block_;
  std::vector<BlockGroup> groups_;
  std::vector<PlaneRows> planes_;
  std::vector<std::uint16_t> vertical_sums_;
  std::vector<std::uint8_t> upsampled_;
};

bool decode_jpeg(const JpegPlan& plan, std::uint8_t* pixels, const Rect& wanted) {
  const JpegFrame& frame = plan.frame;
  const int mcu_height = frame.luma_sampling.height * kBlockSide;
  const McuRange rows(wanted.top, wanted.height, mcu_height, frame.stored.height);
  Decoder decoder(plan,
                  {wanted.left, wanted.width, frame.luma_sampling.width * kBlockSide, frame.stored.width});
  if (!decoder.skip_mcus(rows.begin * frame.mcus().width)) return false;
  for (int mcu_y = rows.begin, y = rows.begin_pixel; mcu_y < rows.end; ++mcu_y) {
    if (!decoder.decode_mcu_row(mcu_y)) return false;
    // The last pixel row of an MCU waits for the next row of MCUs, whose chroma it may need.
    const int ready_rows = mcu_y + 1 == rows.end ? rows.end_pixel : (mcu_y + 1) * mcu_height - 1;
    for (; y < ready_rows; ++y) decoder.finish_row(y, pixels);
  }
  return decoder.skip_mcus((frame.mcus().height - rows.end) * frame.mcus().width);
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(decode_jpeg);

bool decode_jpeg_cpu(const JpegPlan& plan, std::uint8_t* pixels, std::optional<Rect> wanted) {
  const Size stored = plan.frame.stored;
  return HWY_DYNAMIC_DISPATCH(decode_jpeg)(plan, pixels,
                                           wanted.value_or(Rect{0, 0, stored.width, stored.height}));
}

}  // namespace tensorprep
#endif
