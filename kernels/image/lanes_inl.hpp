// Vectors of 32-bit lanes, as the rows of the CPU back end use them.

// Highway includes this once for each target.
#if defined(TENSORPREP_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORPREP_LANES_INL
#undef TENSORPREP_LANES_INL
#else
#define TENSORPREP_LANES_INL
#endif

#include <hwy/highway.h>

#include "kernels/image/row_buffers.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::int32_t, kTableColumnMultiple> kInts;
constexpr hn::RebindToFloat<decltype(kInts)> kFloats;
using Ints = hn::Vec<decltype(kInts)>;
using Floats = hn::Vec<decltype(kFloats)>;

HWY_INLINE int lanes() { return static_cast<int>(hn::Lanes(kInts)); }
HWY_INLINE Ints load(const std::int32_t* from) { return hn::LoadU(kInts, from); }
HWY_INLINE Floats load_real(const std::int32_t* from) { return hn::BitCast(kFloats, load(from)); }
HWY_INLINE void store(Ints value, std::int32_t* to) { hn::StoreU(value, kInts, to); }
HWY_INLINE void store_real(Floats value, std::int32_t* to) { store(hn::BitCast(kInts, value), to); }
HWY_INLINE Ints to_levels(Ints value) {
  return hn::Min(hn::Max(value, hn::Zero(kInts)), hn::Set(kInts, 255));
}

/// (a * b) >> 16, for values of up to 15 bits.
HWY_INLINE Ints high_product(Ints a, Ints b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::ShiftRight<16>(hn::Mul(a, b));
#else
  const hn::Repartition<std::int16_t, decltype(kInts)> shorts;
  return hn::BitCast(kInts, hn::MulHigh(hn::BitCast(shorts, a), hn::BitCast(shorts, b)));
#endif
}

HWY_INLINE Ints round_convolved(Ints sum) {
  return to_levels(hn::ShiftRight<kConvolveBits>(hn::Add(sum, hn::Set(kInts, 1 << (kConvolveBits - 1)))));
}

/// A word of samples for each lane, from the pixel that `columns` names.
HWY_INLINE Ints gather_pixels(const std::uint8_t* row, Ints columns, int pixel_bytes) {
  return hn::GatherOffset(kInts, reinterpret_cast<const std::int32_t*>(row),
                          hn::Mul(columns, hn::Set(kInts, pixel_bytes)));
}

template <int kSample>
HWY_INLINE Ints sample_of(Ints pixels) {
  return hn::And(hn::ShiftRight<8 * kSample>(pixels), hn::Set(kInts, 0xff));
}

template <int kSample>
HWY_INLINE Floats real_sample_of(Ints pixels) {
  return hn::ConvertTo(kFloats, sample_of<kSample>(pixels));
}

}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
