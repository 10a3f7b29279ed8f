// The ways to turn a vector of one channel's levels or samples into stored elements.

// Highway includes this once for each target.
#if defined(TENSORPREP_CONVERT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORPREP_CONVERT_INL
#undef TENSORPREP_CONVERT_INL
#else
#define TENSORPREP_CONVERT_INL
#endif

#include <hwy/highway.h>

#include "kernels/image/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {

constexpr hn::RebindToUnsigned<decltype(kInts)> kWords;

template <class Element, class Words>
HWY_INLINE auto narrowed(Words bits) {
  if constexpr (sizeof(Element) == 4) {
    return bits;
  } else {
    return hn::TruncateTo(hn::Rebind<Element, decltype(kInts)>(), bits);
  }
}

/// Looks levels up in the encoding's table.
template <class Element>
class LevelLookup {
 public:
  LevelLookup(const Encoding& encoding, int channel) : table_(encoding.levels[channel].data()) {}

  HWY_INLINE auto operator()(Ints levels) const {
    return narrowed<Element>(hn::GatherIndex(kWords, table_, levels));
  }

 private:
  const std::uint32_t* table_;
};

/// The same for f32, by `Encoding::split_scale`: far quicker than a gather.
class LevelProduct {
 public:
  LevelProduct(const Encoding& encoding, int /*channel*/) : scale_(encoding.split_scale) {}

  HWY_INLINE auto operator()(Ints levels) const {
    const Floats real = hn::ConvertTo(kFloats, levels);
    return hn::BitCast(kWords, hn::Add(hn::Mul(real, hn::Set(kFloats, scale_[0])),
                                       hn::Mul(real, hn::Set(kFloats, scale_[1]))));
  }

 private:
  std::array<float, 2> scale_;
};

/// For float samples, which have no table. It gives the bits of `Conversion` and `encode`.
template <class Element>
class RealConversion {
 public:
  RealConversion(const Encoding& encoding, int channel)
      : conversion_(encoding.conversion), channel_(channel), is_f16_(encoding.dtype == DType::f16) {}

  HWY_INLINE auto operator()(Ints sample_bits) const {
    const Floats scaled =
        scaled_by(hn::BitCast(kFloats, sample_bits), conversion_.scale, conversion_.multiply_by_scale);
    const Floats value = scaled_by(hn::Sub(scaled, hn::Set(kFloats, conversion_.mean[channel_])),
                                   conversion_.std_dev[channel_], conversion_.multiply_by_std);
    Ints bits = hn::BitCast(kInts, value);
    bits = hn::IfThenElse(hn::Gt(magnitude_of(bits), ints(0x7f800000)), ints(kQuietNan), bits);
    if constexpr (sizeof(Element) == 2) bits = is_f16_ ? to_f16(bits) : shift_to_nearest_even<16>(bits);
    return narrowed<Element>(hn::BitCast(kWords, bits));
  }

 private:
  static HWY_INLINE Ints ints(std::int32_t value) { return hn::Set(kInts, value); }
  static HWY_INLINE Ints magnitude_of(Ints bits) { return hn::And(bits, ints(0x7fffffff)); }

  static HWY_INLINE Floats scaled_by(Floats value, float factor, bool multiplies) {
    return multiplies ? hn::Mul(value, hn::Set(kFloats, factor)) : hn::Div(value, hn::Set(kFloats, factor));
  }

  template <int kShift>
  static HWY_INLINE Ints shift_to_nearest_even(Ints bits) {
    const Ints odd = hn::And(hn::ShiftRight<kShift>(bits), ints(1));
    return hn::ShiftRight<kShift>(hn::Add(bits, hn::Add(odd, ints((1 << (kShift - 1)) - 1))));
  }

  /// Highway's own conversion truncates on targets without an instruction for it.
  static HWY_INLINE Ints to_f16(Ints bits) {
    const Ints magnitude = magnitude_of(bits);
    const Ints normal =
        hn::Min(shift_to_nearest_even<13>(hn::Sub(magnitude, ints(0x38000000))), ints(0x7c00));
    // The last bit of 0.5 is worth as much as that of a subnormal f16, so adding it rounds to one.
    const Floats rounded = hn::Add(hn::BitCast(kFloats, magnitude), hn::Set(kFloats, 0.5F));
    const Ints subnormal = hn::Sub(hn::BitCast(kInts, rounded), ints(0x3f000000));
    const Ints half = hn::Or(hn::IfThenElse(hn::Lt(magnitude, ints(0x38800000)), subnormal, normal),
                             hn::And(hn::ShiftRight<16>(bits), ints(0x8000)));
    return hn::IfThenElse(hn::Eq(bits, ints(kQuietNan)), ints(0x7e00), half);
  }

  Conversion conversion_;
  int channel_;
  bool is_f16_;
};

}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
