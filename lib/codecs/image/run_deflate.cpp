// Finds the matches. Compiled once for each SIMD target.

#include "lib/codecs/image/run_deflate.hpp"

#include <algorithm>

#include "lib/codecs/image/deflate_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/codecs/image/run_deflate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Bytes in memory, which answer the same questions as `ToggledBytes`.
struct StoredBytes : std::span<const std::uint8_t> {
  [[nodiscard]] HWY_INLINE std::size_t match_length(std::size_t at, std::size_t distance,
                                                    std::size_t max_length) const {
    const hn::ScalableTag<std::uint8_t> tag;
    const std::uint8_t* here = data() + at;
    const std::uint8_t* before = here - distance;
    std::size_t length = 0;
    for (; length + hn::Lanes(tag) <= max_length; length += hn::Lanes(tag)) {
      const auto differs = hn::Ne(hn::LoadU(tag, here + length), hn::LoadU(tag, before + length));
      if (!hn::AllFalse(tag, differs)) return length + hn::FindFirstTrue(tag, differs);
    }
    while (length < max_length && here[length] == before[length]) ++length;
    return length;
  }
};

template <class Source>
HWY_INLINE void find_matches(Source bytes, std::size_t pixel_bytes, std::size_t line_bytes,
                             DeflateBlock& block) {
  const std::size_t second_line = line_bytes <= DeflateBlock::kFarthest ? line_bytes : bytes.size();
  const DeflateBlock::Distance back = DeflateBlock::distance(pixel_bytes);
  const DeflateBlock::Distance up = DeflateBlock::distance(std::min(line_bytes, DeflateBlock::kFarthest));
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t left = bytes.size() - at;
    std::size_t run = at >= pixel_bytes ? bytes.match_length(at, pixel_bytes, left) : 0;
    const std::size_t longest_matches = run / DeflateBlock::kLongest;
    block.add_longest_matches(longest_matches, back);
    at += longest_matches * DeflateBlock::kLongest;
    run %= DeflateBlock::kLongest;
    if (at == bytes.size()) break;

    // The line above is dearer to point at, so it must get past the end of the run.
    const std::size_t above =
        at >= second_line
            ? bytes.match_length(at, line_bytes, std::min(bytes.size() - at, DeflateBlock::kLongest))
            : 0;
    if (above > run + DeflateBlock::kShortest) {
      block.add_match(above, up);
      at += above;
    } else if (run >= DeflateBlock::kShortest) {
      block.add_match(run, back);
      at += run;
    } else {
      block.add_literal(bytes[at++]);
    }
  }
}

void match_stored(std::span<const std::uint8_t> bytes, std::size_t pixel_bytes, std::size_t line_bytes,
                  DeflateBlock& block) {
  find_matches(StoredBytes{bytes}, pixel_bytes, line_bytes, block);
}

void match_toggled(ToggledBytes bytes, std::size_t line_bytes, DeflateBlock& block) {
  find_matches(std::move(bytes), 1, line_bytes, block);
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(match_stored);
HWY_EXPORT(match_toggled);

std::string deflate_runs(std::span<const std::uint8_t> bytes, std::size_t pixel_bytes,
                         std::size_t line_bytes) {
  DeflateBlock block;
  HWY_DYNAMIC_DISPATCH(match_stored)(bytes, pixel_bytes, line_bytes, block);
  return block.encode();
}

std::string deflate_runs(ToggledBytes bytes, std::size_t line_bytes) {
  DeflateBlock block;
  HWY_DYNAMIC_DISPATCH(match_toggled)(std::move(bytes), line_bytes, block);
  return block.encode();
}

}  // namespace tensorprep
#endif
