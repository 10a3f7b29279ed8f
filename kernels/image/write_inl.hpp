// A row of planes, converted and laid out in the tensor.

// Highway includes this once for each target.
#if defined(TENSORPREP_WRITE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORPREP_WRITE_INL
#undef TENSORPREP_WRITE_INL
#else
#define TENSORPREP_WRITE_INL
#endif

#include <hwy/highway.h>

#include "kernels/image/lanes_inl.hpp"
#include "kernels/image/pixel.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {

template <class Element, class Words>
HWY_INLINE auto narrowed(Words bits) {
  if constexpr (sizeof(Element) == 4) {
    return bits;
  } else {
    return hn::TruncateTo(hn::Rebind<Element, decltype(kInts)>(), bits);
  }
}

/// Turns a vector of one channel's levels into stored elements.
template <class Element>
class LevelLookup {
 public:
  LevelLookup(const Encoding& encoding, int channel) : table_(encoding.levels[channel].data()) {}

  HWY_INLINE auto operator()(Ints levels) const {
    return narrowed<Element>(hn::GatherIndex(hn::RebindToUnsigned<decltype(kInts)>(), table_, levels));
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
    return hn::BitCast(
        hn::RebindToUnsigned<decltype(kInts)>(),
        hn::Add(hn::Mul(real, hn::Set(kFloats, scale_[0])), hn::Mul(real, hn::Set(kFloats, scale_[1]))));
  }

 private:
  std::array<float, 2> scale_;
};

/// Writes one row of the picture, from `levels(channel, x)`.
template <class Element, class Convert, class Levels>
void write_picture_row(const ImageTask& task, const Encoding& encoding, Levels levels, int canvas_y) {
  const hn::Rebind<Element, decltype(kInts)> elements;
  const int width = task.picture.width;
  const bool real = task.method == Method::affine || task.method == Method::copy_float;
  const bool interleaved = encoding.layout == Layout::nhwc && encoding.channels == 3;
  const int vector_width = real ? 0 : width - width % lanes();
  const auto start_of = [&](int channel) {
    return static_cast<Element*>(task.out) + element_index(task.canvas, encoding.layout, encoding.channels,
                                                           task.picture.left, canvas_y, channel);
  };
  if (interleaved) {
    Element* out = start_of(0);
    const std::array convert{Convert(encoding, 0), Convert(encoding, 1), Convert(encoding, 2)};
    for (std::ptrdiff_t x = 0; x < vector_width; x += lanes()) {
      hn::StoreInterleaved3(convert[0](levels(0, x)), convert[1](levels(1, x)), convert[2](levels(2, x)),
                            elements, out + 3 * x);
    }
  }
  for (int channel = 0; channel < encoding.channels; ++channel) {
    Element* out = start_of(channel);
    const Convert convert(encoding, channel);
    for (int x = 0; !interleaved && x < vector_width; x += lanes()) {
      hn::StoreU(convert(levels(channel, x)), elements, out + x);
    }
    std::array<std::int32_t, kTableColumnMultiple> rest{};
    for (std::ptrdiff_t x = vector_width; x < width; ++x) {
      if (x % lanes() == 0) store(levels(channel, x), rest.data());
      const std::int32_t value = rest[x % lanes()];
      out[interleaved ? 3 * x : x] =
          static_cast<Element>(real ? encode(encoding.conversion(float_from(value), channel), encoding.dtype)
                                    : encoding.levels[channel][value]);
    }
  }
}

template <class Element>
void write_padding(const ImageTask& task, const Encoding& encoding, int y, int begin, int end) {
  for (int channel = 0; channel < encoding.channels; ++channel) {
    Element* out = static_cast<Element*>(task.out) +
                   element_index(task.canvas, encoding.layout, encoding.channels, begin, y, channel);
    const auto pad = static_cast<Element>(encoding.pad[channel]);
    if (encoding.layout == Layout::nchw) {
      for (int x = 0; x < end - begin; ++x) out[x] = pad;
    } else {
      for (std::ptrdiff_t x = 0; x < end - begin; ++x) out[x * encoding.channels] = pad;
    }
  }
}

}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
