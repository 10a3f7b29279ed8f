// Renders a row at a time. Source rows are resized horizontally into planes of 32-bit lanes, mixed
// vertically, and written through the level table. This file is compiled once for each SIMD target.

#include <cstdlib>
#include <cstring>
#include <optional>
#include <vector>

#include "kernels/image/patch_writer.hpp"
#include "kernels/image/pixel.hpp"
#include "kernels/image/render.hpp"
#include "kernels/image/row_buffers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/render_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/image/horizontal_inl.hpp"
#include "kernels/image/source_rows_inl.hpp"
#include "kernels/image/write_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

Planes in_channel_order(Planes planes, const ImageTask& task) {
  const auto& samples = task.source.sample_of_channel;
  return {planes[samples[0]], planes[samples[1]], planes[samples[2]]};
}

/// A row that is ready. Like `MixedLevels`, it gives a vector of a channel's levels from column x on.
struct PlaneLevels {
  Planes planes;

  HWY_INLINE Ints operator()(int channel, std::ptrdiff_t x) const { return load(planes[channel] + x); }
};

/// A row that is mixed from two as it is written, which hides the arithmetic behind the stores.
struct MixedLevels {
  Planes upper;
  Planes lower;
  std::int32_t upper_weight;
  std::int32_t lower_weight;

  HWY_INLINE Ints operator()(int channel, std::ptrdiff_t x) const {
    const Ints sum = hn::Add(high_product(load(upper[channel] + x), hn::Set(kInts, upper_weight)),
                             high_product(load(lower[channel] + x), hn::Set(kInts, lower_weight)));
    return hn::ShiftRight<2>(hn::Add(sum, hn::Set(kInts, 2)));
  }
};

class LinearRows {
 public:
  explicit LinearRows(const ImageTask& task)
      : task_(task), source_(task), horizontal_{task}, resized_(task.picture.width, 2) {}

  MixedLevels row(int y) {
    const AxisView vertical = task_.vertical;
    const Planes upper = resized(vertical.first()[y]);
    return {upper, vertical.weights(1)[y] == 0 ? upper : resized(vertical.second()[y]),
            vertical.weights(0)[y], vertical.weights(1)[y]};
  }

 private:
  Planes resized(int source_y) {
    const auto [planes, ready] = resized_.find(source_y);
    if (!ready) horizontal_(source_.row(source_y), planes);
    return in_channel_order(planes, task_);
  }

  const ImageTask& task_;
  SourceRows source_;
  LinearHorizontal horizontal_;
  RowCache resized_;
};

/// Makes the rows of every other method, in order. A lane holds a level, or else the bits of a float.
class RowMaker {
 public:
  explicit RowMaker(const ImageTask& task)
      : task_(task),
        source_(task),
        resized_(task.picture.width, std::max(task.vertical.taps, 2)),
        result_(task.picture.width),
        window_(task.vertical.taps) {}

  PlaneLevels row(int y) {
    switch (task_.method) {
      case Method::copy: unpack_row(task_, source_.row(y), result_.planes()); break;
      case Method::luma: luma(y); break;
      case Method::copy_float: copy_floats(y); break;
      case Method::linear: break;  // `LinearRows` makes these.
      case Method::affine: mix_real(y); break;
      case Method::convolve: convolve(y); break;
      case Method::box: box(y); break;
      case Method::area: area(y); break;
      case Method::cubic: return cubic(y);
      case Method::real:
      case Method::real_float: real(y); break;
    }
    return {in_channel_order(result_.planes(), task_)};
  }

 private:
  /// The start of a source row's three planes after horizontal resizing; they follow one another.
  const std::int32_t* resized(int source_y) {
    const auto [planes, ready] = resized_.find(source_y);
    if (!ready) resize_row_horizontal(task_, source_.row(source_y), planes);
    return planes[0];
  }

  void fetch_window(int y) {
    for (int tap = 0; tap < task_.vertical.taps; ++tap)
      window_[tap] = resized(std::clamp(task_.vertical.first()[y] + tap, 0, task_.vertical.length - 1));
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

  void mix_real(int y) {
    const std::int32_t* upper = resized(task_.vertical.first()[y]);
    const std::int32_t* lower = resized(task_.vertical.second()[y]);
    const Floats share = hn::Set(kFloats, task_.vertical.real_weight(1, y));
    std::int32_t* out = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; at += lanes()) {
      store_real(mix_affine(load_real(upper + at), load_real(lower + at), share), out + at);
    }
  }

  template <class Finish>
  HWY_INLINE void sum_vertical(int y, const Finish& finish) {
    fetch_window(y);
    const AxisView vertical = task_.vertical;
    std::int32_t* out = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; at += lanes()) {
      Ints sum = hn::Zero(kInts);
      for (int tap = 0; tap < vertical.taps; ++tap) {
        sum = hn::Add(sum, hn::Mul(load(window_[tap] + at), hn::Set(kInts, vertical.weights(tap)[y])));
      }
      store(finish(sum), out + at);
    }
  }

  void convolve(int y) {
    sum_vertical(y, [](Ints sum) HWY_ATTR { return round_convolved(sum); });
  }

  void box(int y) {
    sum_vertical(y, [](Ints sum) HWY_ATTR { return sum; });
    std::int32_t* sums = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; ++at) {
      sums[at] = round_box(sums[at], task_.horizontal.taps, task_.vertical.taps);
    }
  }

  template <class Finish>
  HWY_INLINE void real_sum_vertical(int y, const Finish& finish) {
    fetch_window(y);
    std::int32_t* out = result_.planes()[0];
    for (int at = 0, end = result_.size(); at < end; at += lanes()) {
      Floats sum = hn::Zero(kFloats);
      for (int tap = 0; tap < task_.vertical.taps; ++tap) {
        sum = hn::Add(
            sum, hn::Mul(load_real(window_[tap] + at), hn::Set(kFloats, task_.vertical.real_weight(tap, y))));
      }
      store(finish(sum), out + at);
    }
  }

  void area(int y) {
    real_sum_vertical(y, [](Floats sum) HWY_ATTR { return to_levels(hn::NearestInt(sum)); });
  }

  void real(int y) {
    real_sum_vertical(y, [](Floats sum) HWY_ATTR { return hn::BitCast(kInts, sum); });
  }

  /// Each channel gets a plane of its own, since even those of a grey source can differ at the row's end.
  PlaneLevels cubic(int y) {
    fetch_window(y);
    const Planes planes = result_.planes();
    for (int channel = 0; channel < 3; ++channel) {
      const std::ptrdiff_t start = planes[task_.source.sample_of_channel[channel]] - planes[0];
      for (int x = 0; x < task_.picture.width; x += lanes()) {
        Floats sum = hn::Zero(kFloats);
        for (int tap = task_.vertical.taps - 1; tap >= 0; --tap) {
          const Floats weight = hn::Set(kFloats, cubic_row_weight(task_.vertical.weights(tap)[y]));
          sum = hn::Add(sum, hn::Mul(hn::ConvertTo(kFloats, load(window_[tap] + start + x)), weight));
        }
        store(to_levels(hn::NearestInt(sum)), planes[channel] + x);
      }
      for (int x = task_.integer_from[channel]; x < task_.picture.width; ++x) {
        int sum = 0;
        for (int tap = 0; tap < task_.vertical.taps; ++tap)
          sum += window_[tap][start + x] * task_.vertical.weights(tap)[y];
        planes[channel][x] = tensorprep::round_convolved(sum);
      }
    }
    return {planes};
  }

  const ImageTask& task_;
  SourceRows source_;
  RowCache resized_;
  PlaneRow result_;
  std::vector<const std::int32_t*> window_;
};

/// Grey pixels that are only converted need no planes between.
struct GrayRows {
  struct Levels {
    const std::uint8_t* row;

    HWY_INLINE Ints operator()(int /*channel*/, std::ptrdiff_t x) const {
      return hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<std::uint8_t, decltype(kInts)>(), row + x));
    }
  };

  Levels row(int y) { return {source.row(y)}; }

  SourceRows source;
};

template <class Element, class Convert, class Rows>
void write_rows(const ImageTask& task, const Encoding& encoding, Rows rows) {
  const Rect picture = task.picture;
  std::optional<PatchWriter<Element>> patches;
  ImageTask target = task;
  if (encoding.patches.size != 0) {
    target.out = patches.emplace(task, encoding).row();
    target.canvas.height = 1;
  }
  for (int y = 0; y < task.canvas.height; ++y) {
    const int target_y = patches ? 0 : y;
    if (y < picture.top || y >= picture.top + picture.height) {
      write_padding<Element>(target, encoding, target_y, 0, task.canvas.width);
    } else {
      write_padding<Element>(target, encoding, target_y, 0, picture.left);
      write_picture_row<Element, Convert>(target, encoding, rows.row(y - picture.top), target_y);
      write_padding<Element>(target, encoding, target_y, picture.left + picture.width, task.canvas.width);
    }
    if (patches) patches->deal_out(y);
  }
}

template <class Element, class Convert = LevelLookup<Element>>
void render_rows(const ImageTask& task, const Encoding& encoding) {
  if (task.method == Method::linear) return write_rows<Element, Convert>(task, encoding, LinearRows(task));
  if (task.method == Method::copy && task.source.pixel_bytes == 1)
    return write_rows<Element, Convert>(task, encoding, GrayRows{SourceRows(task)});
  write_rows<Element, Convert>(task, encoding, RowMaker(task));
}

template <class Element>
void render_real_rows(const ImageTask& task, const Encoding& encoding) {
  write_rows<Element, RealConversion<Element>>(task, encoding, RowMaker(task));
}

void render_image(const ImageTask& task, const Encoding& encoding) {
  if (!gives_levels(task.method)) {
    return encoding.dtype == DType::f32 ? render_real_rows<std::uint32_t>(task, encoding)
                                        : render_real_rows<std::uint16_t>(task, encoding);
  }
  if (encoding.split_scale[0] != 0) return render_rows<std::uint32_t, LevelProduct>(task, encoding);
  with_element_type(encoding.dtype, [&](auto element) { render_rows<decltype(element)>(task, encoding); });
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(render_image);

void render_image_cpu(const ImageWork& work, const Encoding& encoding) {
  ImageTask task = make_task(work);
  YuvRows yuv;
  if (work.yuv) {
    yuv = work.planned_yuv();
    task.yuv = &yuv;
    task.source.pixel_bytes = 4;  // `SourceRows` converts each row to a word a pixel.
  }
  HWY_DYNAMIC_DISPATCH(render_image)(task, encoding);
}

}  // namespace tensorprep
#endif
