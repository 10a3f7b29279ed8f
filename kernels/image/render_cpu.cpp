// A row at a time: source rows are resized across into planes of 32-bit lanes, mixed down, and
// written through the level table. Compiled once for each SIMD target.

#include <cstring>
#include <vector>

#include "kernels/image/pixel.hpp"
#include "kernels/image/render.hpp"
#include "kernels/image/row_buffers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/render_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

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

// Planes hold the source's samples in its own order; channels are picked when they are written.

void unpack_row(const ImageTask& task, const std::uint8_t* row, Planes out) {
  const hn::Rebind<std::uint8_t, decltype(kInts)> bytes;
  const int pixel_bytes = task.source.pixel_bytes;
  for (int x = 0; x < task.picture.width; x += lanes()) {
    const std::uint8_t* pixels = row + static_cast<std::ptrdiff_t>(x) * pixel_bytes;
    auto first = hn::LoadU(bytes, pixels);
    auto second = first;
    auto third = first;
    auto alpha = first;
    if (pixel_bytes == 3) hn::LoadInterleaved3(bytes, pixels, first, second, third);
    if (pixel_bytes == 4) hn::LoadInterleaved4(bytes, pixels, first, second, third, alpha);
    store(hn::PromoteTo(kInts, first), out[0] + x);
    store(hn::PromoteTo(kInts, second), out[1] + x);
    store(hn::PromoteTo(kInts, third), out[2] + x);
  }
}

/// Sums windows with integer weights; `finish` turns each sum into what is stored.
template <class Finish>
HWY_INLINE void sum_row_across(const ImageTask& task, const std::uint8_t* row, Planes out,
                               const Finish& finish) {
  const AxisView across = task.across;
  const int pixel_bytes = task.source.pixel_bytes;
  for (int x = 0; x < task.picture.width; x += lanes()) {
    const Ints first = load(across.first() + x);
    Ints sum0 = hn::Zero(kInts);
    Ints sum1 = sum0;
    Ints sum2 = sum0;
    for (int tap = 0; tap < across.taps; ++tap) {
      const Ints pixels =
          gather_pixels(row + static_cast<std::ptrdiff_t>(tap) * pixel_bytes, first, pixel_bytes);
      const Ints weight = load(across.weights(tap) + x);
      sum0 = hn::Add(sum0, hn::Mul(sample_of<0>(pixels), weight));
      sum1 = hn::Add(sum1, hn::Mul(sample_of<1>(pixels), weight));
      sum2 = hn::Add(sum2, hn::Mul(sample_of<2>(pixels), weight));
    }
    store(finish(sum0), out[0] + x);
    store(finish(sum1), out[1] + x);
    store(finish(sum2), out[2] + x);
  }
}

void area_row_across(const ImageTask& task, const std::uint8_t* row, Planes out) {
  const int pixel_bytes = task.source.pixel_bytes;
  for (int x = 0; x < task.picture.width; x += lanes()) {
    const Ints first = load(task.across.first() + x);
    Floats sum0 = hn::Zero(kFloats);
    Floats sum1 = sum0;
    Floats sum2 = sum0;
    for (int tap = 0; tap < task.across.taps; ++tap) {
      const Ints pixels =
          gather_pixels(row + static_cast<std::ptrdiff_t>(tap) * pixel_bytes, first, pixel_bytes);
      const Floats weight = load_real(task.across.weights(tap) + x);
      sum0 = hn::Add(sum0, hn::Mul(real_sample_of<0>(pixels), weight));
      sum1 = hn::Add(sum1, hn::Mul(real_sample_of<1>(pixels), weight));
      sum2 = hn::Add(sum2, hn::Mul(real_sample_of<2>(pixels), weight));
    }
    store_real(sum0, out[0] + x);
    store_real(sum1, out[1] + x);
    store_real(sum2, out[2] + x);
  }
}

HWY_INLINE Floats mix_affine(Floats from, Floats to, Floats share) {
  return hn::Add(from, hn::Mul(hn::Sub(to, from), share));
}

void affine_row_across(const ImageTask& task, const std::uint8_t* row, Planes out) {
  for (int x = 0; x < task.picture.width; x += lanes()) {
    const Ints left = gather_pixels(row, load(task.across.first() + x), task.source.pixel_bytes);
    const Ints right = gather_pixels(row, load(task.across.second() + x), task.source.pixel_bytes);
    const Floats share = load_real(task.across.weights(1) + x);
    store_real(mix_affine(real_sample_of<0>(left), real_sample_of<0>(right), share), out[0] + x);
    store_real(mix_affine(real_sample_of<1>(left), real_sample_of<1>(right), share), out[1] + x);
    store_real(mix_affine(real_sample_of<2>(left), real_sample_of<2>(right), share), out[2] + x);
  }
}

void resize_row_across(const ImageTask& task, const std::uint8_t* row, Planes out) {
  switch (task.method) {
    case Method::linear:
      return sum_row_across(task, row, out, [](Ints sum) HWY_ATTR { return hn::ShiftRight<4>(sum); });
    case Method::convolve:
      return sum_row_across(task, row, out, [](Ints sum) HWY_ATTR { return round_convolved(sum); });
    case Method::box: return sum_row_across(task, row, out, [](Ints sum) HWY_ATTR { return sum; });
    case Method::area: return area_row_across(task, row, out);
    default: return affine_row_across(task, row, out);
  }
}

/// Makes the picture's rows, in order. Levels are integers; `affine` and float samples are float bits.
class RowMaker {
 public:
  explicit RowMaker(const ImageTask& task)
      : task_(task),
        source_(task),
        resized_(task.picture.width, std::max(task.down.taps, 2)),
        result_(task.picture.width),
        window_(task.down.taps) {}

  Planes row(int y) {
    switch (task_.method) {
      case Method::copy: unpack_row(task_, source_.row(y), result_.planes()); break;
      case Method::luma: luma(y); break;
      case Method::copy_float: copy_floats(y); break;
      case Method::linear: mix_linear(y); break;
      case Method::affine: mix_real(y); break;
      case Method::convolve: convolve(y); break;
      case Method::box: box(y); break;
      case Method::area: area(y); break;
    }
    return result_.planes();
  }

 private:
  /// The start of a source row's three planes after resizing across; they follow one another.
  const std::int32_t* resized(int source_y) {
    const auto [planes, ready] = resized_.find(source_y);
    if (!ready) resize_row_across(task_, source_.row(source_y), planes);
    return planes[0];
  }

  void fetch_window(int y) {
    for (int tap = 0; tap < task_.down.taps; ++tap) window_[tap] = resized(task_.down.first()[y] + tap);
  }

  void luma(int y) {
    const Planes planes = result_.planes();
    unpack_row(task_, source_.row(y), planes);
    for (int x = 0; x < task_.picture.width; x += lanes()) {
      Ints sum = hn::Set(kInts, 1 << 15);
      for (int channel = 0; channel < 3; ++channel) {
        const Ints samples = load(planes[task_.source.sample_of_channel[channel]] + x);
        sum = hn::Add(sum, hn::Mul(samples, hn::Set(kInts, task_.luma_weights[channel])));
      }
      store(hn::ShiftRight<16>(sum), planes[task_.source.sample_of_channel[0]] + x);
    }
  }

  void copy_floats(int y) {
    for (int channel = 0; channel < 3; ++channel) {
      std::int32_t* plane = result_.planes()[task_.source.sample_of_channel[channel]];
      for (int x = 0; x < task_.picture.width; ++x) {
        plane[x] = static_cast<std::int32_t>(bits_of(float_sample(task_.source, x, y, channel)));
      }
    }
  }

  void mix_linear(int y) {
    const AxisView down = task_.down;
    const std::int32_t* upper = resized(down.first()[y]);
    const std::int32_t* lower = down.weights(1)[y] == 0 ? upper : resized(down.second()[y]);
    const Ints upper_weight = hn::Set(kInts, down.weights(0)[y]);
    const Ints lower_weight = hn::Set(kInts, down.weights(1)[y]);
    std::int32_t* out = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; at += lanes()) {
      const Ints sum = hn::Add(hn::ShiftRight<16>(hn::Mul(load(upper + at), upper_weight)),
                               hn::ShiftRight<16>(hn::Mul(load(lower + at), lower_weight)));
      store(hn::ShiftRight<2>(hn::Add(sum, hn::Set(kInts, 2))), out + at);
    }
  }

  void mix_real(int y) {
    const std::int32_t* upper = resized(task_.down.first()[y]);
    const std::int32_t* lower = resized(task_.down.second()[y]);
    const Floats share = hn::Set(kFloats, task_.down.real_weight(1, y));
    std::int32_t* out = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; at += lanes()) {
      store_real(mix_affine(load_real(upper + at), load_real(lower + at), share), out + at);
    }
  }

  template <class Finish>
  HWY_INLINE void sum_down(int y, const Finish& finish) {
    fetch_window(y);
    const AxisView down = task_.down;
    std::int32_t* out = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; at += lanes()) {
      Ints sum = hn::Zero(kInts);
      for (int tap = 0; tap < down.taps; ++tap) {
        sum = hn::Add(sum, hn::Mul(load(window_[tap] + at), hn::Set(kInts, down.weights(tap)[y])));
      }
      store(finish(sum), out + at);
    }
  }

  void convolve(int y) {
    sum_down(y, [](Ints sum) HWY_ATTR { return round_convolved(sum); });
  }

  void box(int y) {
    sum_down(y, [](Ints sum) HWY_ATTR { return sum; });
    std::int32_t* sums = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; ++at) {
      sums[at] = round_box(sums[at], task_.across.taps, task_.down.taps);
    }
  }

  void area(int y) {
    fetch_window(y);
    std::int32_t* out = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; at += lanes()) {
      Floats sum = hn::Zero(kFloats);
      for (int tap = 0; tap < task_.down.taps; ++tap) {
        sum = hn::Add(
            sum, hn::Mul(load_real(window_[tap] + at), hn::Set(kFloats, task_.down.real_weight(tap, y))));
      }
      store(to_levels(hn::NearestInt(sum)), out + at);
    }
  }

  const ImageTask& task_;
  PaddedRows source_;
  RowCache resized_;
  PlaneRow result_;
  std::vector<const std::int32_t*> window_;
};

template <class Element>
HWY_INLINE auto look_up(const std::array<std::uint32_t, 256>& table, const std::int32_t* levels) {
  const hn::RebindToUnsigned<decltype(kInts)> words;
  const auto bits = hn::GatherIndex(words, table.data(), load(levels));
  if constexpr (sizeof(Element) == 4) {
    return bits;
  } else {
    return hn::TruncateTo(hn::Rebind<Element, decltype(kInts)>(), bits);
  }
}

/// Writes one row of the picture; `planes` are in channel order.
template <class Element>
void write_picture_row(const ImageTask& task, const Encoding& encoding, Planes planes, int canvas_y) {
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
    for (std::ptrdiff_t x = 0; x < vector_width; x += lanes()) {
      hn::StoreInterleaved3(look_up<Element>(encoding.levels[0], planes[0] + x),
                            look_up<Element>(encoding.levels[1], planes[1] + x),
                            look_up<Element>(encoding.levels[2], planes[2] + x), elements, out + 3 * x);
    }
  }
  for (int channel = 0; channel < encoding.channels; ++channel) {
    Element* out = start_of(channel);
    const std::int32_t* plane = planes[channel];
    for (int x = 0; !interleaved && x < vector_width; x += lanes()) {
      hn::StoreU(look_up<Element>(encoding.levels[channel], plane + x), elements, out + x);
    }
    for (std::ptrdiff_t x = vector_width; x < width; ++x) {
      out[interleaved ? 3 * x : x] = static_cast<Element>(
          real ? encode(encoding.conversion(float_from(plane[x]), channel), encoding.dtype)
               : encoding.levels[channel][plane[x]]);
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

template <class Element>
void render_rows(const ImageTask& task, const Encoding& encoding) {
  RowMaker maker(task);
  const Rect picture = task.picture;
  const auto& samples = task.source.sample_of_channel;
  for (int y = 0; y < task.canvas.height; ++y) {
    if (y < picture.top || y >= picture.top + picture.height) {
      write_padding<Element>(task, encoding, y, 0, task.canvas.width);
      continue;
    }
    const Planes planes = maker.row(y - picture.top);
    write_padding<Element>(task, encoding, y, 0, picture.left);
    write_picture_row<Element>(task, encoding, {planes[samples[0]], planes[samples[1]], planes[samples[2]]},
                               y);
    write_padding<Element>(task, encoding, y, picture.left + picture.width, task.canvas.width);
  }
}

}  // namespace

void render_image(const ImageTask& task, const Encoding& encoding) {
  with_element_type(encoding.dtype, [&](auto element) { render_rows<decltype(element)>(task, encoding); });
}

}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(render_image);

void render_image_cpu(const ImageWork& work, const Encoding& encoding) {
  HWY_DYNAMIC_DISPATCH(render_image)(make_task(work), encoding);
}

}  // namespace tensorprep
#endif
