// Resizes a source row horizontally into three planes.

// Highway includes this once for each target.
#if defined(TENSORPREP_HORIZONTAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORPREP_HORIZONTAL_INL
#undef TENSORPREP_HORIZONTAL_INL
#else
#define TENSORPREP_HORIZONTAL_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "kernels/image/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {

// Planes hold the source's samples in its own order; channels are picked when they are written.

HWY_INLINE void store_samples(Ints pixels, Planes out, int x) {
  store(sample_of<0>(pixels), out[0] + x);
  store(sample_of<1>(pixels), out[1] + x);
  store(sample_of<2>(pixels), out[2] + x);
}

/// Sums windows with integer weights; `finish` turns each sum into what is stored.
template <class Finish>
HWY_INLINE void sum_row_horizontal(const ImageTask& task, const std::uint8_t* row, Planes out,
                                   const Finish& finish) {
  const AxisView horizontal = task.horizontal;
  const int pixel_bytes = task.source.pixel_bytes;
  for (int x = 0; x < task.picture.width; x += lanes()) {
    const Ints first = load(horizontal.first() + x);
    Ints sum0 = hn::Zero(kInts);
    Ints sum1 = sum0;
    Ints sum2 = sum0;
    for (int tap = 0; tap < horizontal.taps; ++tap) {
      const Ints pixels =
          gather_pixels(row + static_cast<std::ptrdiff_t>(tap) * pixel_bytes, first, pixel_bytes);
      const Ints weight = load(horizontal.weights(tap) + x);
      sum0 = hn::Add(sum0, hn::Mul(sample_of<0>(pixels), weight));
      sum1 = hn::Add(sum1, hn::Mul(sample_of<1>(pixels), weight));
      sum2 = hn::Add(sum2, hn::Mul(sample_of<2>(pixels), weight));
    }
    store(finish(sum0), out[0] + x);
    store(finish(sum1), out[1] + x);
    store(finish(sum2), out[2] + x);
  }
}

#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE

// Gathers are slow on many CPUs. These two, the commonest passes, use plain loads and byte shuffles.

constexpr hn::Repartition<std::uint8_t, decltype(kInts)> kBytes;
constexpr hn::Repartition<std::int16_t, decltype(kInts)> kShorts;

/// Fills a vector with pieces of `kPiece` bytes; piece i comes from `address_of(first + i)`.
template <std::size_t kPiece, class Tag, class Address>
HWY_INLINE auto load_pieces(Tag tag, const Address& address_of, int first = 0) {
  constexpr std::size_t kSize = hn::MaxLanes(Tag());
  if constexpr (kSize == kPiece) {
    return hn::LoadU(tag, address_of(first));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_pieces<kPiece>(half, address_of, first + kSize / kPiece / 2),
                       load_pieces<kPiece>(half, address_of, first));
  }
}

/// The same shuffle for each 16 bytes; an index of -1 gives zero.
HWY_INLINE auto shuffle_of(const std::array<int, 16>& indices) {
  alignas(16) std::array<std::uint8_t, 16> bytes{};
  std::copy(indices.begin(), indices.end(), bytes.begin());
  return hn::LoadDup128(kBytes, bytes.data());
}

inline void unpack_row(const ImageTask& task, const std::uint8_t* row, Planes out) {
  const int step = task.source.pixel_bytes;
  const auto pixel_per_lane = shuffle_of({0, 1, 2, -1, step, step + 1, step + 2, -1, 2 * step, 2 * step + 1,
                                          2 * step + 2, -1, 3 * step, 3 * step + 1, 3 * step + 2, -1});
  for (int x = 0, width = task.picture.width; x < width; x += lanes()) {
    const auto blocks = load_pieces<16>(
        kBytes, [&](int block) { return row + static_cast<std::ptrdiff_t>(x + 4 * block) * step; });
    store_samples(hn::BitCast(kInts, hn::TableLookupBytesOr0(blocks, pixel_per_lane)), out, x);
  }
}

/// Resizes rows of one image. Each 16 bytes of a vector hold the neighbours of two output pixels: from
/// one load if they lie close enough, else from two. A shuffle made for that pair then puts them in order.
class LinearHorizontal {
 public:
  explicit LinearHorizontal(const ImageTask& task)
      : offsets_(task.horizontal.stride), weights_(offsets_.size()), shuffles_(offsets_.size() * 8) {
    const AxisView horizontal = task.horizontal;
    const int step = task.source.pixel_bytes;
    for (int x = 0; x < horizontal.stride; ++x) {
      offsets_[x] = task.source.offset(horizontal.first()[std::min(x, task.picture.width - 1)], 0);
      weights_[x] = horizontal.weights(0)[x] | horizontal.weights(1)[x] << 16;
      if (x % 2 == 1) one_load_ &= offsets_[x] - offsets_[x - 1] + step + 3 <= 16;
    }
    auto next = shuffles_.begin();
    for (int pair = 0; pair < horizontal.stride / 2; ++pair) {
      // In the order of use: a vector's front pairs, then its back pairs.
      const int blocks = lanes() / 4;
      const int x = pair / (2 * blocks) * lanes() + pair % blocks * 4 + pair / blocks % 2 * 2;
      const int gap = one_load_ ? static_cast<int>(offsets_[x + 1] - offsets_[x]) : 8;
      const std::array indices{0, 1,  step,     step + 1, gap,     gap + 1, gap + step,     gap + step + 1,
                               2, -1, step + 2, -1,       gap + 2, -1,      gap + step + 2, -1};
      next = std::copy(indices.begin(), indices.end(), next);
    }
  }

  void operator()(const std::uint8_t* row, Planes out) const {
    one_load_ ? resize<16>(row, out) : resize<8>(row, out);
  }

 private:
  static constexpr std::size_t kPrefetchBytes = 2048;

  template <int kPiece>
  void resize(const std::uint8_t* row, Planes out) const {
    const hn::Repartition<std::uint64_t, decltype(kInts)> halves;
    const std::size_t* offsets = offsets_.data();
    const std::uint8_t* shuffles = shuffles_.data();
    const std::int32_t* packed_weights = weights_.data();
    for (int x = 0, width = static_cast<int>(offsets_.size()); x < width; x += lanes()) {
      const auto pairs = [&](int first) HWY_ATTR {
        const auto address_of = [&](int piece) {
          return row + offsets[x + first + (kPiece == 16 ? 4 * piece : piece / 2 * 4 + piece % 2)];
        };
        const auto shuffle = hn::LoadU(kBytes, std::exchange(shuffles, shuffles + hn::Lanes(kBytes)));
        return hn::BitCast(halves, hn::TableLookupBytesOr0(load_pieces<kPiece>(kBytes, address_of), shuffle));
      };
      hwy::Prefetch(row + offsets[x] + kPrefetchBytes);
      const auto front = pairs(0);
      const auto back = pairs(2);
      const auto weights = hn::BitCast(kShorts, load(packed_weights + x));
      const auto weigh = [&](Ints neighbours) HWY_ATTR {
        Ints odd = hn::Zero(kInts);
        const Ints even = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kShorts, neighbours), weights,
                                                        hn::Zero(kInts), odd);
        return hn::ShiftRight<4>(hn::RearrangeToOddPlusEven(even, odd));
      };
      const Ints first_two = hn::BitCast(kInts, hn::InterleaveLower(halves, front, back));
      const Ints low_bytes = hn::Set(kInts, 0x00ff00ff);
      store(weigh(hn::And(first_two, low_bytes)), out[0] + x);
      store(weigh(hn::And(hn::ShiftRight<8>(first_two), low_bytes)), out[1] + x);
      store(weigh(hn::BitCast(kInts, hn::InterleaveUpper(halves, front, back))), out[2] + x);
    }
  }

  std::vector<std::size_t> offsets_;
  std::vector<std::int32_t> weights_;
  std::vector<std::uint8_t> shuffles_;
  bool one_load_ = true;
};

#else

inline void unpack_row(const ImageTask& task, const std::uint8_t* row, Planes out) {
  for (int x = 0; x < task.picture.width; x += lanes())
    store_samples(gather_pixels(row, hn::Iota(kInts, x), task.source.pixel_bytes), out, x);
}

struct LinearHorizontal {
  const ImageTask& task;

  void operator()(const std::uint8_t* row, Planes out) const {
    sum_row_horizontal(task, row, out, [](Ints sum) HWY_ATTR { return hn::ShiftRight<4>(sum); });
  }
};

#endif

/// Sums windows with float weights.
inline void real_row_horizontal(const ImageTask& task, const std::uint8_t* row, Planes out) {
  const int pixel_bytes = task.source.pixel_bytes;
  for (int x = 0; x < task.picture.width; x += lanes()) {
    const Ints first = load(task.horizontal.first() + x);
    Floats sum0 = hn::Zero(kFloats);
    Floats sum1 = sum0;
    Floats sum2 = sum0;
    for (int tap = 0; tap < task.horizontal.taps; ++tap) {
      const Ints pixels =
          gather_pixels(row + static_cast<std::ptrdiff_t>(tap) * pixel_bytes, first, pixel_bytes);
      const Floats weight = load_real(task.horizontal.weights(tap) + x);
      sum0 = hn::Add(sum0, hn::Mul(real_sample_of<0>(pixels), weight));
      sum1 = hn::Add(sum1, hn::Mul(real_sample_of<1>(pixels), weight));
      sum2 = hn::Add(sum2, hn::Mul(real_sample_of<2>(pixels), weight));
    }
    store_real(sum0, out[0] + x);
    store_real(sum1, out[1] + x);
    store_real(sum2, out[2] + x);
  }
}

/// The same, from float samples.
inline void float_row_horizontal(const ImageTask& task, const std::uint8_t* row, Planes out) {
  const int samples = task.source.pixel_bytes / static_cast<int>(sizeof(float));
  for (int sample = 0; sample < samples; ++sample) {
    for (int x = 0; x < task.picture.width; x += lanes()) {
      const Ints first = hn::Mul(load(task.horizontal.first() + x), hn::Set(kInts, samples));
      const float* next = reinterpret_cast<const float*>(row) + sample;
      Floats sum = hn::Zero(kFloats);
      for (int tap = 0; tap < task.horizontal.taps; ++tap, next += samples) {
        sum = hn::Add(
            sum, hn::Mul(hn::GatherIndex(kFloats, next, first), load_real(task.horizontal.weights(tap) + x)));
      }
      store_real(sum, out[sample] + x);
    }
  }
}

HWY_INLINE Floats mix_affine(Floats from, Floats to, Floats share) {
  return hn::Add(from, hn::Mul(hn::Sub(to, from), share));
}

inline void affine_row_horizontal(const ImageTask& task, const std::uint8_t* row, Planes out) {
  for (int x = 0; x < task.picture.width; x += lanes()) {
    const Ints left = gather_pixels(row, load(task.horizontal.first() + x), task.source.pixel_bytes);
    const Ints right = gather_pixels(row, load(task.horizontal.second() + x), task.source.pixel_bytes);
    const Floats share = load_real(task.horizontal.weights(1) + x);
    store_real(mix_affine(real_sample_of<0>(left), real_sample_of<0>(right), share), out[0] + x);
    store_real(mix_affine(real_sample_of<1>(left), real_sample_of<1>(right), share), out[1] + x);
    store_real(mix_affine(real_sample_of<2>(left), real_sample_of<2>(right), share), out[2] + x);
  }
}

/// For the methods that have a horizontal pass of their own. All are listed, so that the compiler reports a
/// new one.
inline void resize_row_horizontal(const ImageTask& task, const std::uint8_t* row, Planes out) {
  switch (task.method) {
    case Method::convolve:
      return sum_row_horizontal(task, row, out, [](Ints sum) HWY_ATTR { return round_convolved(sum); });
    case Method::box:
    case Method::cubic: return sum_row_horizontal(task, row, out, [](Ints sum) HWY_ATTR { return sum; });
    case Method::area:
    case Method::real: return real_row_horizontal(task, row, out);
    case Method::real_float: return float_row_horizontal(task, row, out);
    case Method::affine: return affine_row_horizontal(task, row, out);
    case Method::copy:
    case Method::copy_float:
    case Method::linear:
    case Method::luma: std::abort();
  }
}

}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
