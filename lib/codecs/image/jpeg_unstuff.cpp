// Compiled once for each SIMD target.

#include "lib/codecs/image/jpeg_unstuff.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/codecs/image/jpeg_unstuff.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

int unstuff(std::span<const std::uint8_t>& stream, std::uint8_t*& out) {
  const hn::ScalableTag<std::uint8_t> bytes;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(bytes));
  const std::uint8_t* from = stream.data();
  const std::uint8_t* const end = from + stream.size();
  std::uint8_t* to = out;
  // A whole vector is copied before it is searched. The next one overwrites what followed a stuffed byte.
  while (end - from > lanes) {
    const auto vector = hn::LoadU(bytes, from);
    hn::StoreU(vector, bytes, to);
    const std::ptrdiff_t at = hn::FindFirstTrue(bytes, hn::Eq(vector, hn::Set(bytes, kMarkerPrefix)));
    if (at < 0) {
      from += lanes;
      to += lanes;
      continue;
    }
    if (from[at + 1] != 0) break;
    from += at + 2;
    to += at + 1;
  }
  for (; end - from > 1 && (from[0] != kMarkerPrefix || from[1] == 0); from += *from == kMarkerPrefix ? 2 : 1)
    *to++ = *from;
  stream = {from, end};
  out = to;
  return stream.size() > 1 ? from[1] : 0;
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(unstuff);

int unstuff_segment(std::span<const std::uint8_t>& stream, std::uint8_t*& out) {
  return HWY_DYNAMIC_DISPATCH(unstuff)(stream, out);
}

}  // namespace tensorprep
#endif
