// Compiled once for each SIMD target.

#include "kernels/image/restore.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/restore_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Planes of f32. Does whole vectors, and returns how many pixels that was.
std::size_t restore_planes(const RestorePlan& plan, std::size_t start, std::uint8_t* out) {
  const hn::ScalableTag<float> floats;
  const hn::Rebind<std::uint8_t, decltype(floats)> bytes;
  std::size_t x = 0;
  for (; x + hn::Lanes(floats) <= static_cast<std::size_t>(plan.size.width); x += hn::Lanes(floats)) {
    const auto levels = [&](int colour) HWY_ATTR {
      const auto value =
          hn::LoadU(floats, static_cast<const float*>(plan.tensor) + start + plan.channel_start[colour] + x);
      const auto level = hn::Mul(
          hn::Add(hn::Mul(value, hn::Set(floats, plan.std_dev[colour])), hn::Set(floats, plan.mean[colour])),
          hn::Set(floats, plan.scale));
      const auto positive = hn::IfThenElseZero(hn::Gt(level, hn::Zero(floats)), level);
      const auto rounded = hn::Add(hn::Min(positive, hn::Set(floats, 255)), hn::Set(floats, 0x1p23F));
      return hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<decltype(floats)>(), rounded));
    };
    if (plan.pixel_bytes == 3) {
      hn::StoreInterleaved3(levels(0), levels(1), levels(2), bytes, out + 3 * x);
    } else {
      hn::StoreInterleaved4(levels(0), levels(1), levels(2), hn::Set(bytes, 255), bytes, out + 4 * x);
    }
  }
  return x;
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(restore_planes);

void restore_rows_cpu(const RestorePlan& plan, std::size_t first_row, std::size_t end_row) {
  for (std::size_t row = first_row; row < end_row; ++row) {
    const std::size_t start = plan.row_start(row);
    std::uint8_t* out = plan.pixels + row * plan.pitch;
    std::size_t x = plan.dtype == DType::f32 && plan.pixel_stride == 1
                        ? HWY_DYNAMIC_DISPATCH(restore_planes)(plan, start, out)
                        : 0;
    for (; x < static_cast<std::size_t>(plan.size.width); ++x) {
      const std::uint32_t pixel = plan.pixel(start, x);
      std::memcpy(out + x * plan.pixel_bytes, &pixel, plan.pixel_bytes);
    }
  }
}

}  // namespace tensorprep
#endif
