// A row of planes, converted and laid out in the tensor.

// Highway includes this once for each target.
#if defined(TENSORPREP_WRITE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORPREP_WRITE_INL
#undef TENSORPREP_WRITE_INL
#else
#define TENSORPREP_WRITE_INL
#endif

#include <hwy/highway.h>

#include "kernels/image/convert_inl.hpp"
#include "kernels/image/pixel.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {

/// Writes one row of the picture, from `levels(channel, x)`.
template <class Element, class Convert, class Levels>
void write_picture_row(const ImageTask& task, const Encoding& encoding, Levels levels, int canvas_y) {
  const hn::Rebind<Element, decltype(kInts)> elements;
  const int width = task.picture.width;
  const bool interleaved = encoding.layout == Layout::nhwc && encoding.channels == 3;
  const int vector_width = width - width % lanes();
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
    if (vector_width == width) continue;
    std::array<Element, kTableColumnMultiple> rest{};
    hn::StoreU(convert(levels(channel, vector_width)), elements, rest.data());
    for (std::ptrdiff_t x = vector_width; x < width; ++x)
      out[interleaved ? 3 * x : x] = rest[x - vector_width];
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
