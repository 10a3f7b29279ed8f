// Gives the CPU back end one source row at a time, as interleaved samples.

// Highway includes this once for each target.
#if defined(TENSORPREP_SOURCE_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORPREP_SOURCE_ROWS_INL
#undef TENSORPREP_SOURCE_ROWS_INL
#else
#define TENSORPREP_SOURCE_ROWS_INL
#endif

#include <hwy/highway.h>

#include "kernels/image/lanes_inl.hpp"
#include "kernels/image/yuv.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {

/// Converts a row from column `x` on, as far towards `width` as whole vectors reach, and returns where it
/// stopped. A lane takes the two pixels that share a colour, so `x` must be the first of such a pair.
inline int convert_yuv_pairs(const YuvRows& rows, int y, int x, int width, std::int32_t* out) {
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
  const hn::Rebind<std::uint8_t, decltype(kInts)> singles;
  const hn::Rebind<std::uint16_t, decltype(kInts)> pairs;
  const auto load_pairs = [&](const std::uint8_t* from) HWY_ATTR {
    const hn::Repartition<std::uint8_t, decltype(pairs)> bytes;
    return hn::PromoteTo(kInts, hn::BitCast(pairs, hn::LoadU(bytes, from)));
  };
  const YuvWeights weights = rows.weights;
  const std::size_t row = rows.top + y;
  const std::uint8_t* luma_row = rows.luma + row * rows.luma_pitch;
  const std::uint8_t* u_row = rows.u + row / 2 * rows.chroma_pitch;
  const std::uint8_t* v_row = rows.v + row / 2 * rows.chroma_pitch;
  const bool is_planar = rows.chroma_step == 1;
  for (const int left = rows.left; x + 2 * lanes() <= width; x += 2 * lanes()) {
    const int column = left + x;
    const Ints first =
        is_planar ? hn::PromoteTo(kInts, hn::LoadU(singles, u_row + column / 2)) : load_pairs(u_row + column);
    const Ints second =
        is_planar ? hn::PromoteTo(kInts, hn::LoadU(singles, v_row + column / 2)) : sample_of<1>(first);
    const Ints u = hn::Sub(sample_of<0>(first), hn::Set(kInts, 128));
    const Ints v = hn::Sub(second, hn::Set(kInts, 128));
    const Ints red = hn::Mul(v, hn::Set(kInts, weights.red_from_v));
    const Ints green = hn::Add(hn::Mul(u, hn::Set(kInts, weights.green_from_u)),
                               hn::Mul(v, hn::Set(kInts, weights.green_from_v)));
    const Ints blue = hn::Mul(u, hn::Set(kInts, weights.blue_from_u));
    const auto pixels_of = [&](Ints samples) HWY_ATTR {
      const Ints above_black =
          hn::Sub(hn::Max(samples, hn::Set(kInts, weights.min_luma)), hn::Set(kInts, weights.black));
      const Ints luma =
          hn::Add(hn::Mul(above_black, hn::Set(kInts, weights.luma)), hn::Set(kInts, 1 << (kYuvBits - 1)));
      const auto level = [&](Ints chroma)
                             HWY_ATTR { return to_levels(hn::ShiftRight<kYuvBits>(hn::Add(luma, chroma))); };
      return hn::Or(level(red), hn::Or(hn::ShiftLeft<8>(level(green)), hn::ShiftLeft<16>(level(blue))));
    };
    const Ints lumas = load_pairs(luma_row + column);
    hn::StoreInterleaved2(pixels_of(sample_of<0>(lumas)), pixels_of(sample_of<1>(lumas)), kInts, out + x);
  }
#else
  std::ignore = std::tie(rows, y, width, out);
#endif
  return x;
}

/// Rows that a vector may read a little past. Of interleaved pixels, only the last rows need a copy for that.
/// A row of 4:2:0 is converted when it is asked for, so the picture never exists in RGB.
class SourceRows {
 public:
  explicit SourceRows(const ImageTask& task)
      : source_(task.source),
        yuv_(task.yuv),
        used_(task.horizontal.taps == 0
                  ? task.picture.width
                  : task.horizontal.first()[task.picture.width - 1] + task.horizontal.taps),
        reach_(source_.offset(used_ + kTableColumnMultiple, 0) + kWidestLoad) {}

  const std::uint8_t* row(int y) {
    const std::size_t start = source_.offset(0, y);
    if (yuv_ == nullptr && start + reach_ <= source_.bytes) return source_.data + start;
    copy_.resize(ceil_div(reach_, sizeof(std::int32_t)));
    auto* const bytes = reinterpret_cast<std::uint8_t*>(copy_.data());
    if (yuv_ != nullptr) {
      convert(y);
    } else {
      std::copy(source_.data + start, source_.data + source_.bytes, bytes);
    }
    return bytes;
  }

 private:
  static constexpr std::size_t kWidestLoad = 16;

  void convert(int y) {
    const int width = std::min(used_, yuv_->width);
    copy_[0] = static_cast<std::int32_t>(yuv_pixel(*yuv_, 0, y));
    for (int x = convert_yuv_pairs(*yuv_, y, yuv_->left % 2, width, copy_.data()); x < width; ++x)
      copy_[x] = static_cast<std::int32_t>(yuv_pixel(*yuv_, x, y));
  }

  PixelRows source_;
  const YuvRows* yuv_;
  int used_;
  std::size_t reach_;
  std::vector<std::int32_t> copy_;
};

}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
