#include "lib/inspect/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/float_bits.hpp"

namespace tensorprep {
namespace {

/// A value's number among those of its type, in their order.
long double rank_of(long double value, Element element) {
  const auto magnitude = static_cast<double>(std::abs(value));
  const auto single = static_cast<float>(magnitude);
  auto bits = std::bit_cast<std::uint64_t>(magnitude);
  if (element == Element::f32) bits = bits_of(single);
  if (element == Element::f16) bits = to_f16(single);
  if (element == Element::bf16) bits = to_bf16(single);
  return is_real(element) ? std::copysign(static_cast<long double>(bits), value) : value;
}

}  // namespace

bool Tolerance::accepts(long double got, long double want, Element coarser) const {
  if (got == want || (std::isnan(got) && std::isnan(want))) return true;
  if (!std::isfinite(got) || !std::isfinite(want)) return false;
  return std::abs(got - want) <= absolute + relative * std::abs(want) ||
         (ulps != 0 && std::abs(rank_of(got, coarser) - rank_of(want, coarser)) <= ulps);
}

double precision_of(Element element) {
  constexpr std::array kGaps{0x1p-52, 0x1p-23, 0x1p-10, 0x1p-7};
  return is_real(element) ? kGaps[static_cast<std::size_t>(element)] : 0;
}

Element coarser_of(Element first, Element second) {
  return precision_of(first) > precision_of(second) ? first : second;
}

long double exact_value_at(const void* address, Element element) {
  if (element == Element::i64) return load<std::int64_t>(address);
  if (element == Element::u64) return load<std::uint64_t>(address);
  return value_at(address, element);
}

float stored_as(float value, DType dtype) {
  if (dtype == DType::f16) return from_f16(to_f16(value));
  return dtype == DType::bf16 ? from_bf16(to_bf16(value)) : value;
}

Difference find_difference(const StoredArray& got, const StoredArray& want, const Tolerance& tolerance) {
  const std::size_t got_width = info_of(got.info.element).bytes;
  const std::size_t want_width = info_of(want.info.element).bytes;
  const Element coarser = coarser_of(got.info.element, want.info.element);
  const Bytes got_block(kBlockValuesRead * got_width);
  const ByteReader read_got = got.open(0);
  Difference difference;
  std::uint64_t start = 0;
  want.for_each_block([&](std::span<const std::uint8_t> want_block) {
    const std::size_t count = want_block.size() / want_width;
    read_got({got_block.data(), count * got_width});
    const std::uint64_t first = std::exchange(start, start + count);
    if (got.info.element == want.info.element &&
        std::equal(want_block.begin(), want_block.end(), got_block.data()))
      return;
    for (std::size_t at = 0; at < count; ++at) {
      const Difference::Place place{first + at,
                                    exact_value_at(got_block.data() + at * got_width, got.info.element),
                                    exact_value_at(&want_block[at * want_width], want.info.element)};
      if (std::isfinite(place.want))
        difference.scale = std::max(difference.scale, static_cast<double>(std::abs(place.want)));
      if (tolerance.accepts(place.got, place.want, coarser)) continue;
      const double size = std::isnan(place.got - place.want)
                              ? INFINITY
                              : static_cast<double>(std::abs(place.got - place.want));
      if (difference.count++ == 0) difference.first = place;
      if (size <= difference.largest) continue;
      difference.largest = size;
      difference.worst = place;
    }
  });
  return difference;
}

std::string value_text(long double value, Element element) {
  if (element == Element::f64) return fmt::format("{}", static_cast<double>(value));
  return is_real(element) ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{:.0f}", value);
}

std::vector<std::pair<std::string, std::int64_t>> place_of(const ResultArray& array, std::uint64_t index) {
  Shape shape = array.info.shape;
  std::vector<std::string> names;
  if (const std::optional<ImageAxes> axes = image_axes_of(array)) {
    const bool is_last = axes->layout == Layout::nhwc;
    shape = {axes->images, is_last ? 1 : axes->channels, axes->size.height, axes->size.width,
             is_last ? axes->channels : 1};
    names = {axes->images > 1 ? "image" : "", shape[1] > 1 ? "channel" : "", "row", "column",
             shape[4] > 1 ? "channel" : ""};
  } else if (array.info.name == "voxels" && shape.size() == 3 && array.setting("features") != "mean") {
    names = {"voxel", "point", "value"};
  } else if (shape.size() <= 2) {
    names = {"row", "column"};
  }
  std::vector<std::pair<std::string, std::int64_t>> place;
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    const std::string name = axis < names.size() ? names[axis] : fmt::format("axis{}", axis);
    if (!name.empty()) place.emplace(place.begin(), name, index % shape[axis]);
  }
  return place;
}

}  // namespace tensorprep
