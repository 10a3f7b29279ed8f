#include "lib/inspect/statistics.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "lib/inspect/difference.hpp"

namespace tensorprep {
namespace {

void add(long double value, std::uint64_t times, Statistics& found) {
  if (!std::isfinite(value)) {
    (std::isnan(value) ? found.nans : found.infinities) += times;
    return;
  }
  found.min = std::min(found.min, value);
  found.max = std::max(found.max, value);
  found.sum += value * static_cast<long double>(times);
}

/// For types of 8 and 16 bits. Counting each bit pattern spares converting each value.
template <class Bits>
Statistics by_histogram(const StoredArray& array) {
  // Neighbours go to different tables, or a run of equal values would wait on one counter.
  constexpr std::size_t kTables = 4;
  constexpr std::size_t kPatterns = std::size_t{1} << 8 * sizeof(Bits);
  std::vector<std::array<std::uint64_t, kTables>> counts(kPatterns);
  array.for_each_block([&](std::span<const std::uint8_t> block) {
    for (std::size_t at = 0; at < block.size() / sizeof(Bits); ++at)
      ++counts[load<Bits>(&block[at * sizeof(Bits)])][at % kTables];
  });
  Statistics found;
  for (std::size_t pattern = 0; pattern < kPatterns; ++pattern) {
    const std::uint64_t times =
        std::accumulate(counts[pattern].begin(), counts[pattern].end(), std::uint64_t{0});
    if (times != 0) add(exact_value_at(&pattern, array.info.element), times, found);
  }
  return found;
}

template <class Number>
Statistics value_by_value(const StoredArray& array) {
  Statistics found;
  array.for_each_block([&](std::span<const std::uint8_t> block) {
    // Only the sum needs the slow, wide type.
    Number min = std::numeric_limits<Number>::max();
    Number max = std::numeric_limits<Number>::lowest();
    long double sum = found.sum;
    for (std::size_t at = 0; at < block.size(); at += sizeof(Number)) {
      const auto value = load<Number>(&block[at]);
      if (std::isfinite(value)) {
        min = std::min(min, value);
        max = std::max(max, value);
        sum += value;
      } else {
        ++(std::isnan(value) ? found.nans : found.infinities);
      }
    }
    found.sum = sum;
    if (min > max) return;
    found.min = std::min<long double>(found.min, min);
    found.max = std::max<long double>(found.max, max);
  });
  return found;
}

/// For arrays too small to repay a histogram.
Statistics of_few_values(const StoredArray& array) {
  Statistics found;
  const Bytes values = array.load().data;
  for (std::size_t at = 0; at < values.size(); at += info_of(array.info.element).bytes)
    add(exact_value_at(values.data() + at, array.info.element), 1, found);
  return found;
}

}  // namespace

Statistics statistics_of(const StoredArray& array) {
  constexpr std::uint64_t kFewValues = 1 << 14;
  if (array.info.count() < kFewValues) return of_few_values(array);
  switch (array.info.element) {
    case Element::f64: return value_by_value<double>(array);
    case Element::f32: return value_by_value<float>(array);
    case Element::i64: return value_by_value<std::int64_t>(array);
    case Element::i32: return value_by_value<std::int32_t>(array);
    case Element::u64: return value_by_value<std::uint64_t>(array);
    case Element::u32: return value_by_value<std::uint32_t>(array);
    default:
      return info_of(array.info.element).bytes == 2 ? by_histogram<std::uint16_t>(array)
                                                    : by_histogram<std::uint8_t>(array);
  }
}

}  // namespace tensorprep
