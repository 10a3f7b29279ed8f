#include "kernels/mask/bit_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mask/bit_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
HWY_INLINE std::size_t fill_words(Tag tag, std::uint64_t* flips, std::uint64_t* pixels,
                                  std::uint64_t* running, std::size_t at, std::size_t words) {
  for (; at + hn::Lanes(tag) <= words; at += hn::Lanes(tag)) {
    const auto inside = hn::Xor(hn::LoadU(tag, running + at), hn::LoadU(tag, flips + at));
    hn::StoreU(inside, tag, running + at);
    hn::StoreU(hn::Or(inside, hn::LoadU(tag, pixels + at)), tag, pixels + at);
    hn::StoreU(hn::Zero(tag), tag, flips + at);
  }
  return at;
}

void fill_down_rows(std::uint64_t* flips, std::uint64_t* pixels, std::uint64_t* running, std::size_t stride,
                    std::size_t words, int rows) {
  for (int row = 0; row < rows; ++row, flips += stride, pixels += stride) {
    const std::size_t done = fill_words(hn::ScalableTag<std::uint64_t>(), flips, pixels, running, 0, words);
    fill_words(hn::CappedTag<std::uint64_t, 1>(), flips, pixels, running, done, words);
  }
}

void expand_rows(const std::uint64_t* pixels, std::size_t stride, int width, int rows, float* out) {
  const hn::CappedTag<float, 16> floats;
  const hn::RebindToUnsigned<decltype(floats)> words;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const auto lane_bits = hn::Shl(hn::Set(words, 1), hn::Iota(words, 0));
  for (int row = 0; row < rows; ++row, pixels += stride, out += width) {
    const auto bits_from = [&](int x) { return static_cast<std::uint32_t>(pixels[x / 64] >> x % 64); };
    int x = 0;
    for (; x + lanes <= width; x += lanes) {
      const auto set = hn::TestBit(hn::Set(words, bits_from(x)), lane_bits);
      hn::StoreU(hn::IfThenElseZero(hn::RebindMask(floats, set), hn::Set(floats, 1)), floats, out + x);
    }
    for (; x < width; ++x) out[x] = static_cast<float>(bits_from(x) & 1U);
  }
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(fill_down_rows);
HWY_EXPORT(expand_rows);

void fill_down(std::uint64_t* flips, std::uint64_t* pixels, std::uint64_t* running, std::size_t stride,
               std::size_t words, int rows) {
  HWY_DYNAMIC_DISPATCH(fill_down_rows)(flips, pixels, running, stride, words, rows);
}

void bits_to_floats(const std::uint64_t* pixels, std::size_t stride, int width, int rows, float* out) {
  HWY_DYNAMIC_DISPATCH(expand_rows)(pixels, stride, width, rows, out);
}

}  // namespace tensorprep
#endif
