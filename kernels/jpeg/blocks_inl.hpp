// Dequantisation, the IDCT and colour conversion with SIMD. The IDCT works on sixteen blocks side by side,
// one in each 32-bit lane, so it needs no transposes. A lane holds a pair of 16-bit values, because one
// instruction can multiply both by their weights and add the products.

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

/// Which of the IDCT's eight inputs share a lane.
constexpr std::array<std::array<int, 2>, 4> kPairing{{{0, 4}, {2, 6}, {1, 3}, {5, 7}}};

/// Converts an index in paired order (column after column, each in the order of kPairing) to row-major order.
constexpr int row_major_index(std::size_t index) {
  return kPairing[index / 2 % 4][index % 2] * kBlockSide + static_cast<int>(index / 8);
}

/// The coefficients of kLanes blocks, interleaved so that one load gets the same pair from consecutive
/// blocks.
struct alignas(64) BlockGroup {
  std::array<std::int16_t, kBlockValues * kLanes> values;

  /// A block's coefficient i in zigzag order is at `block(lane)[kOffsets[i]]`.
  std::int16_t* block(std::size_t lane) { return &values[2 * lane]; }

  static constexpr std::array<std::uint16_t, kBlockValues> kOffsets = [] {
    std::array<std::uint16_t, kBlockValues> offsets{};
    for (std::size_t index = 0; index < offsets.size(); ++index)
      offsets[zigzag_index(row_major_index(index) / kBlockSide, row_major_index(index) % kBlockSide)] =
          index / 2 * 2 * kLanes + index % 2;
    return offsets;
  }();
};

/// A quantisation table in paired order, with the max coefficients that fit kInputBits once dequantised.
struct Quantisation {
  explicit Quantisation(const std::array<std::uint16_t, kBlockValues>& table) {
    for (std::size_t index = 0; index < kBlockValues; ++index) {
      const std::uint32_t step = table[row_major_index(index)];
      steps[index / 2] |= step << index % 2 * 16;
      max_coefficients[index / 2] |= ((1U << kInputBits) - 1) / std::max(step, 1U) << index % 2 * 16;
    }
  }

  std::array<std::uint32_t, kPairs> steps{};
  std::array<std::uint32_t, kPairs> max_coefficients{};
};

HWY_INLINE auto broadcast_pair(std::uint32_t pair) {
  return hn::BitCast(kShorts, hn::Set(kInts, static_cast<std::int32_t>(pair)));
}

HWY_INLINE Ints dot_pairs(Ints pairs, int first, int second) {
  const auto weights =
      broadcast_pair(static_cast<std::uint16_t>(first) | static_cast<std::uint32_t>(second) << 16);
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

/// Gives the same results as `idct_1d` in block.hpp, with its butterflies multiplied out into weights for
/// pairs.
template <int kShift>
HWY_INLINE void idct_1d(const Ints* pairs, Ints* out) {
  const Ints half = hn::Set(kInts, 1 << (kShift - 1));
  const Ints sum = hn::Add(dot_pairs(pairs[0], 8192, 8192), half);
  const Ints difference = hn::Add(dot_pairs(pairs[0], 8192, -8192), half);
  const Ints outer = dot_pairs(pairs[1], 10703, 4433);
  const Ints inner = dot_pairs(pairs[1], 4433, -10704);
  const auto finish = [&](int index, Ints even, Ints of_1_3, Ints of_5_7) HWY_ATTR {
    const Ints odd = hn::Add(of_1_3, of_5_7);
    out[index] = hn::ShiftRight<kShift>(hn::Add(even, odd));
    out[7 - index] = hn::ShiftRight<kShift>(hn::Sub(even, odd));
  };
  finish(0, hn::Add(sum, outer), dot_pairs(pairs[2], 11363, 9633), dot_pairs(pairs[3], 6437, 2260));
  finish(1, hn::Add(difference, inner), dot_pairs(pairs[2], 9633, -2259), dot_pairs(pairs[3], -11362, -6436));
  finish(2, hn::Sub(difference, inner), dot_pairs(pairs[2], 6437, -11362), dot_pairs(pairs[3], 2261, 9633));
  finish(3, hn::Sub(sum, outer), dot_pairs(pairs[2], 2260, -6436), dot_pairs(pairs[3], 9633, -11363));
}

// NOLINTBEGIN(modernize-avoid-c-arrays): a vector type loses its attributes as a template's argument.

/// Writes the samples of the first `count` blocks, rounded up to whole vectors, and zeroes their coefficients
/// for the next use. Returns false if a value exceeds its RangeBits.
HWY_FLATTEN HWY_NOINLINE inline bool reconstruct(BlockGroup& group, std::size_t count,
                                                 const Quantisation& quantisation, std::uint8_t* out,
                                                 std::size_t pitch) {
  const hn::RebindToUnsigned<decltype(kShorts)> magnitudes;
  auto input_excess = hn::Zero(magnitudes);
  Ints intermediate_bits = hn::Zero(kInts);
  auto output_bits = hn::Zero(kShorts);
  for (std::size_t lane = 0; lane < std::min(count, kLanes); lane += hn::Lanes(kInts)) {
    Ints pairs[4];
    Ints columns[kBlockSide][kBlockSide];
    for (std::size_t column = 0; column < kBlockSide; ++column) {
      for (std::size_t pair = 0; pair < 4; ++pair) {
        const std::size_t index = 4 * column + pair;
        std::int16_t* address = group.block(lane) + index * 2 * kLanes;
        const auto values = hn::Load(kShorts, address);
        hn::Store(hn::Zero(kShorts), kShorts, address);
        input_excess = hn::Or(
            input_excess,
            hn::SaturatedSub(hn::BitCast(magnitudes, hn::Abs(values)),
                             hn::BitCast(magnitudes, broadcast_pair(quantisation.max_coefficients[index]))));
        pairs[pair] = hn::BitCast(kInts, hn::Mul(values, broadcast_pair(quantisation.steps[index])));
      }
      idct_1d<kColumnPassShift>(pairs, columns[column]);
      for (const Ints value : columns[column]) intermediate_bits = hn::Or(intermediate_bits, hn::Abs(value));
    }
    for (std::size_t row = 0; row < kBlockSide; ++row) {
      for (std::size_t pair = 0; pair < 4; ++pair)
        pairs[pair] = pair_of(columns[kPairing[pair][0]][row], columns[kPairing[pair][1]][row]);
      Ints line[kBlockSide];
      idct_1d<kRowPassShift>(pairs, line);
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
      hn::Or(hn::Or(hn::BitCast(kInts, input_excess), hn::ShiftRight<kIntermediateBits>(intermediate_bits)),
             hn::BitCast(kInts, hn::ShiftRight<kOutputBits>(output_bits)));
  return hn::AllTrue(kInts, hn::Eq(excess, hn::Zero(kInts)));
}

// NOLINTEND(modernize-avoid-c-arrays)

/// Gives the same results as `ycbcr_to_rgb`, with 15-bit weights that round alike. It converts only whole
/// vectors, and returns the number of pixels converted.
HWY_INLINE std::size_t convert_colours(const std::uint8_t* luma, const std::uint8_t* cb_row,
                                       const std::uint8_t* cr_row, std::size_t width, std::uint32_t* out) {
  std::size_t x = 0;
  for (; x + hn::Lanes(kShorts) <= width; x += hn::Lanes(kShorts)) {
    const auto load = [x](const std::uint8_t* row) HWY_ATTR {
      return hn::PromoteTo(kShorts, hn::LoadU(hn::Rebind<std::uint8_t, decltype(kShorts)>(), row + x));
    };
    const auto y = load(luma);
    const auto cb = hn::Sub(load(cb_row), hn::Set(kShorts, 128));
    const auto cr = hn::Sub(load(cr_row), hn::Set(kShorts, 128));
    const auto green_of = [](Ints cb_lanes, Ints cr_lanes) HWY_ATTR {
      return hn::ShiftRight<15>(
          hn::Add(dot_pairs(pair_of(cb_lanes, cr_lanes), -11277, -23401), hn::Set(kInts, 1 << 14)));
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
