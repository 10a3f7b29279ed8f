// Each pixel needs the one on its left, so a vector holds the channels of one pixel, and the speed depends on
// how few steps lead from one pixel to the next. Compiled once for each SIMD target.

#include "lib/codecs/image/png_unfilter.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/codecs/image/png_unfilter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Levels = hn::CappedTag<std::int16_t, kUnfilterPadding>;
using Pixel = hn::Vec<Levels>;

enum Filter : std::uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

/// Of three neighbours, the nearest to left + up - corner. The higher of left and up wins if the corner lies
/// in the lowest third of the range between them, or below it, and the lower one wins likewise at the top.
HWY_INLINE Pixel paeth(Pixel left, Pixel up, Pixel corner) {
  const Pixel low = hn::Min(left, up);
  const Pixel high = hn::Max(left, up);
  const Pixel mark = hn::Sub(hn::Sub(hn::Add(hn::ShiftLeft<1>(corner), corner), up), left);
  return hn::IfThenElse(hn::Gt(mark, low), hn::IfThenElse(hn::Lt(mark, high), corner, low), high);
}

template <Filter kFilter>
void undo(const FilteredRow row) {
  const Levels levels;
  const hn::Rebind<std::uint8_t, Levels> bytes;
  // One round is enough, unless the target has no vectors.
  for (std::size_t channel = 0; channel < row.kept_channels; channel += hn::Lanes(levels)) {
    const std::uint8_t* stored = row.line + 1 + channel;
    Pixel left = hn::Zero(levels);
    Pixel corner = left;
    for (std::size_t at = channel; at < row.width * row.kept_channels; at += row.kept_channels) {
      const Pixel up = hn::PromoteTo(levels, hn::LoadU(bytes, row.above + at));
      Pixel predicted = hn::Zero(levels);
      if constexpr (kFilter == kSub) predicted = left;
      if constexpr (kFilter == kUp) predicted = up;
      if constexpr (kFilter == kAverage) predicted = hn::ShiftRight<1>(hn::Add(left, up));
      if constexpr (kFilter == kPaeth) predicted = paeth(left, up, corner);
      left =
          hn::And(hn::Add(predicted, hn::PromoteTo(levels, hn::LoadU(bytes, stored))), hn::Set(levels, 0xff));
      hn::StoreU(hn::DemoteTo(bytes, left), bytes, row.out + at);
      corner = up;
      stored += row.stored_channels;
    }
  }
}

/// Where all channels are kept, a byte's place is the same in the line and in the row.
void undo_up_by_bytes(const FilteredRow row) {
  const std::size_t bytes = row.width * row.kept_channels;
  const hn::ScalableTag<std::uint8_t> tag;
  std::size_t at = 0;
  for (; at + hn::Lanes(tag) <= bytes; at += hn::Lanes(tag))
    hn::StoreU(hn::Add(hn::LoadU(tag, row.line + 1 + at), hn::LoadU(tag, row.above + at)), tag, row.out + at);
  for (; at < bytes; ++at) row.out[at] = row.line[1 + at] + row.above[at];
}

/// Under Paeth, a pixel whose left neighbour equals the corner is predicted by the one above. So once a row
/// equals the row above, it goes on doing so for as long as zeros are stored, as in most of a picture of
/// labels.
void undo_paeth_of_flat_row(const FilteredRow row) {
  const std::size_t step = row.kept_channels;
  const std::size_t bytes = row.width * step;
  const std::uint8_t* const stored = row.line + 1;
  const hn::CappedTag<std::uint8_t, 16> tag;
  std::size_t equal = step;  // How many of the latest bytes equal those above, with the zeros before the row.
  for (std::size_t at = 0; at < bytes;) {
    if (equal >= step && at + hn::Lanes(tag) <= bytes) {
      const auto is_stored = hn::Ne(hn::LoadU(tag, stored + at), hn::Zero(tag));
      hn::StoreU(hn::LoadU(tag, row.above + at), tag, row.out + at);
      if (hn::AllFalse(tag, is_stored)) {
        at += hn::Lanes(tag);
        continue;
      }
      at += hn::FindFirstTrue(tag, is_stored);
    }
    const int up = row.above[at];
    const int left = at < step ? 0 : row.out[at - step];
    const int corner = at < step ? 0 : row.above[at - step];
    const auto [low, high] = std::minmax(left, up);
    const int mark = 3 * corner - up - left;
    const int unless_high = mark < high ? corner : low;
    row.out[at] = stored[at] + (mark <= low ? high : unless_high);
    equal = row.out[at++] == up ? equal + 1 : 0;
  }
}

bool undo_filter(const FilteredRow& row) {
  constexpr std::array kFilters{undo<kNone>, undo<kSub>, undo<kUp>, undo<kAverage>, undo<kPaeth>};
  if (row.line[0] >= kFilters.size()) return false;
  const bool keeps_all = row.kept_channels == row.stored_channels;
  if (keeps_all && row.line[0] == kUp) {
    undo_up_by_bytes(row);
  } else if (keeps_all && row.line[0] == kPaeth && row.is_flat) {
    undo_paeth_of_flat_row(row);
  } else {
    kFilters[row.line[0]](row);
  }
  return true;
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(undo_filter);

bool unfilter_row(const FilteredRow& row) { return HWY_DYNAMIC_DISPATCH(undo_filter)(row); }

}  // namespace tensorprep
#endif
