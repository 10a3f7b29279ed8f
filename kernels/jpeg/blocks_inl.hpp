// Coefficients to pixels with SIMD. Sixteen blocks lie side by side. A 32-bit lane holds two values of one
// block, which one instruction weighs and adds.

// Highway includes this once for each target.
#if defined(TENSORPREP_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORPREP_BLOCKS_INL
#undef TENSORPREP_BLOCKS_INL
#else
#define TENSORPREP_BLOCKS_INL
#endif

#include <hwy/highway.h>

#include "kernels/jpeg/block.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE::blocks {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kLanes = 16;
constexpr std::size_t kPairs = kBlockValues / 2;
constexpr hn::CappedTag<std::int32_t, kLanes> kInts;
constexpr hn::Repartition<std::int16_t, decltype(kInts)> kShorts;
using Ints = hn::Vec<decltype(kInts)>;

/// The values of a line that share a lane.
constexpr std::array<std::array<int, 2>, 4> kPairing{{{0, 4}, {2, 6}, {1, 3}, {5, 7}}};

/// Of the values in their pairs, column after column: the place in a block's rows.
constexpr int place_in_rows(std::size_t index) {
  return kPairing[index / 2 % 4][index % 2] * kBlockSide + static_cast<int>(index / 8);
}

struct alignas(64) Group {
  std::array<std::int16_t, kBlockValues * kLanes> values;

  /// Add `kPlaces` to it.
  std::int16_t* block(std::size_t lane) { return &values[2 * lane]; }

  static constexpr std::array<std::uint16_t, kBlockValues> kPlaces = [] {
    std::array<std::uint16_t, kBlockValues> places{};
    for (std::size_t index = 0; index < places.size(); ++index)
      places[zigzag_index(place_in_rows(index) / kBlockSide, place_in_rows(index) % kBlockSide)] =
          index / 2 * 2 * kLanes + index % 2;
    return places;
  }();
};

/// In pairs: the steps, and the largest coefficients that fit once multiplied.
struct Quantisation {
  explicit Quantisation(const std::array<std::uint16_t, kBlockValues>& in_rows) {
    for (std::size_t index = 0; index < kBlockValues; ++index) {
      const std::uint32_t step = in_rows[place_in_rows(index)];
      steps[index / 2] |= step << index % 2 * 16;
      largest[index / 2] |= ((1U << kInputBits) - 1) / std::max(step, 1U) << index % 2 * 16;
    }
  }

  std::array<std::uint32_t, kPairs> steps{};
  std::array<std::uint32_t, kPairs> largest{};
};

HWY_INLINE auto both(std::uint32_t pair) {
  return hn::BitCast(kShorts, hn::Set(kInts, static_cast<std::int32_t>(pair)));
}

HWY_INLINE Ints weigh(Ints pairs, int first, int second) {
  const auto weights = both(static_cast<std::uint16_t>(first) | static_cast<std::uint32_t>(second) << 16);
  Ints odd = hn::Zero(kInts);
  const Ints even =
      hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kShorts, pairs), weights, hn::Zero(kInts), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

HWY_INLINE Ints pair_of(Ints first, Ints second) {
  return hn::BitCast(
      kInts, hn::OddEven(hn::BitCast(kShorts, hn::ShiftLeft<16>(second)), hn::BitCast(kShorts, first)));
}

HWY_INLINE auto clamped(hn::Vec<decltype(kShorts)> values) {
  return hn::Min(hn::Max(values, hn::Zero(kShorts)), hn::Set(kShorts, 255));
}

/// `inverse_dct`, with its butterflies multiplied out.
template <int kShift>
HWY_INLINE void transform(const Ints* pairs, Ints* out) {
  const Ints half = hn::Set(kInts, 1 << (kShift - 1));
  const Ints sum = hn::Add(weigh(pairs[0], 8192, 8192), half);
  const Ints difference = hn::Add(weigh(pairs[0], 8192, -8192), half);
  const Ints wide = weigh(pairs[1], 10703, 4433);
  const Ints narrow = weigh(pairs[1], 4433, -10704);
  const auto finish = [&](int index, Ints even, Ints of_1_3, Ints of_5_7) HWY_ATTR {
    const Ints odd = hn::Add(of_1_3, of_5_7);
    out[index] = hn::ShiftRight<kShift>(hn::Add(even, odd));
    out[7 - index] = hn::ShiftRight<kShift>(hn::Sub(even, odd));
  };
  finish(0, hn::Add(sum, wide), weigh(pairs[2], 11363, 9633), weigh(pairs[3], 6437, 2260));
  finish(1, hn::Add(difference, narrow), weigh(pairs[2], 9633, -2259), weigh(pairs[3], -11362, -6436));
  finish(2, hn::Sub(difference, narrow), weigh(pairs[2], 6437, -11362), weigh(pairs[3], 2261, 9633));
  finish(3, hn::Sub(sum, wide), weigh(pairs[2], 2260, -6436), weigh(pairs[3], 9633, -11363));
}

// NOLINTBEGIN(modernize-avoid-c-arrays): a vector type loses its attributes as a template's argument.

/// Writes the samples of the first `count` blocks, or a few more, and zeroes their coefficients.
/// Returns false if a value does not fit.
HWY_FLATTEN HWY_NOINLINE inline bool reconstruct(Group& group, std::size_t count,
                                                 const Quantisation& quantisation, std::uint8_t* out,
                                                 std::size_t pitch) {
  const hn::RebindToUnsigned<decltype(kShorts)> magnitudes;
  auto input_excess = hn::Zero(magnitudes);
  Ints halfway_bits = hn::Zero(kInts);
  auto output_bits = hn::Zero(kShorts);
  for (std::size_t lane = 0; lane < std::min(count, kLanes); lane += hn::Lanes(kInts)) {
    Ints pairs[4];
    Ints columns[kBlockSide][kBlockSide];
    for (std::size_t column = 0; column < kBlockSide; ++column) {
      for (std::size_t pair = 0; pair < 4; ++pair) {
        const std::size_t index = 4 * column + pair;
        std::int16_t* place = group.block(lane) + index * 2 * kLanes;
        const auto values = hn::Load(kShorts, place);
        hn::Store(hn::Zero(kShorts), kShorts, place);
        input_excess = hn::Or(input_excess,
                              hn::SaturatedSub(hn::BitCast(magnitudes, hn::Abs(values)),
                                               hn::BitCast(magnitudes, both(quantisation.largest[index]))));
        pairs[pair] = hn::BitCast(kInts, hn::Mul(values, both(quantisation.steps[index])));
      }
      transform<kFirstPassShift>(pairs, columns[column]);
      for (const Ints value : columns[column]) halfway_bits = hn::Or(halfway_bits, hn::Abs(value));
    }
    for (std::size_t row = 0; row < kBlockSide; ++row) {
      for (std::size_t pair = 0; pair < 4; ++pair)
        pairs[pair] = pair_of(columns[kPairing[pair][0]][row], columns[kPairing[pair][1]][row]);
      Ints line[kBlockSide];
      transform<kSecondPassShift>(pairs, line);
      const auto samples = [&](int first) HWY_ATTR {
        const auto values = hn::BitCast(kShorts, pair_of(line[first], line[first + 2]));
        output_bits = hn::Or(output_bits, hn::Abs(values));
        return hn::BitCast(kInts, clamped(hn::Add(values, hn::Set(kShorts, 128))));
      };
      hn::StoreInterleaved2(hn::Or(samples(0), hn::ShiftLeft<8>(samples(1))),
                            hn::Or(samples(4), hn::ShiftLeft<8>(samples(5))), kInts,
                            reinterpret_cast<std::int32_t*>(out + row * pitch + lane * kBlockSide));
    }
  }
  const Ints excess =
      hn::Or(hn::Or(hn::BitCast(kInts, input_excess), hn::ShiftRight<kHalfwayBits>(halfway_bits)),
             hn::BitCast(kInts, hn::ShiftRight<kOutputBits>(output_bits)));
  return hn::AllTrue(kInts, hn::Eq(excess, hn::Zero(kInts)));
}

// NOLINTEND(modernize-avoid-c-arrays)

/// `to_rgb` with weights of 15 bits that round alike. Does whole vectors, and returns how many pixels that
/// was.
HWY_INLINE std::size_t convert_colours(const std::uint8_t* luma, const std::uint8_t* blue,
                                       const std::uint8_t* red, std::size_t width, std::uint32_t* out) {
  std::size_t x = 0;
  for (; x + hn::Lanes(kShorts) <= width; x += hn::Lanes(kShorts)) {
    const auto load = [x](const std::uint8_t* row) HWY_ATTR {
      return hn::PromoteTo(kShorts, hn::LoadU(hn::Rebind<std::uint8_t, decltype(kShorts)>(), row + x));
    };
    const auto y = load(luma);
    const auto cb = hn::Sub(load(blue), hn::Set(kShorts, 128));
    const auto cr = hn::Sub(load(red), hn::Set(kShorts, 128));
    const auto green_of = [](Ints cb_lanes, Ints cr_lanes) HWY_ATTR {
      return hn::ShiftRight<15>(
          hn::Add(weigh(pair_of(cb_lanes, cr_lanes), -11277, -23401), hn::Set(kInts, 1 << 14)));
    };
    const Ints cbs = hn::BitCast(kInts, cb);
    const Ints crs = hn::BitCast(kInts, cr);
    const Ints green =
        pair_of(green_of(cbs, crs), green_of(hn::ShiftRight<16>(cbs), hn::ShiftRight<16>(crs)));
    const auto r = clamped(hn::Add(hn::Add(y, cr), hn::MulFixedPoint15(cr, hn::Set(kShorts, 13173))));
    const auto g = clamped(hn::Add(y, hn::BitCast(kShorts, green)));
    const auto b =
        clamped(hn::Add(hn::Add(y, hn::Add(cb, cb)), hn::MulFixedPoint15(cb, hn::Set(kShorts, -7471))));
    hn::StoreInterleaved2(hn::Or(r, hn::ShiftLeft<8>(g)), b, kShorts,
                          reinterpret_cast<std::int16_t*>(out + x));
  }
  return x;
}

}  // namespace tensorprep::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();

#endif
