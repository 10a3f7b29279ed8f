#include "lib/recipes/image/tables.hpp"

#include <algorithm>
#include <cmath>

namespace tensorprep {
namespace {

AxisTable empty_table(const Axis& axis, int taps) {
  const int stride = round_up(axis.count, kTableColumnMultiple);
  const std::size_t rows = 1 + round_up(taps, kTableTapMultiple);
  return {std::vector<std::int32_t>(rows * stride), stride, taps};
}

std::int32_t& entry(AxisTable& table, int row, int column) {
  return table.entries[static_cast<std::size_t>(row) * table.stride + column];
}

std::int32_t real_entry(double weight) {
  return static_cast<std::int32_t>(bits_of(static_cast<float>(weight)));
}

/// A source pixel, and the share of the next one.
struct Between {
  int index;
  float share;
};

Between split(float position) {
  const float index = std::floor(position);
  return {static_cast<int>(index), position - index};
}

void set_neighbours(AxisTable& table, const Axis& axis, int column, int index) {
  entry(table, 0, column) = std::clamp(index, 0, axis.source - 1);
  entry(table, 3, column) = std::clamp(index + 1, 0, axis.source - 1);
}

template <class Locate>
AxisTable pair_table(const Axis& axis, const Locate& locate) {
  constexpr float kOne = 1 << kLinearBits;
  AxisTable table = empty_table(axis, 1);
  for (int column = 0; column < axis.count; ++column) {
    auto [index, share] = locate(axis.first + column);
    // Vertically, OpenCV keeps the share at an edge and uses one row twice, which rounds differently.
    if (!axis.vertical && (index < 0 || index >= axis.source - 1)) share = 0;
    set_neighbours(table, axis, column, index);
    entry(table, 1, column) = static_cast<std::int32_t>(std::lrint((1 - share) * kOne));
    entry(table, 2, column) = static_cast<std::int32_t>(std::lrint(share * kOne));
    if (entry(table, 2, column) != 0) table.taps = 2;
  }
  return table;
}

/// `fill(output index, weights)` appends a window's weights and returns its first source index.
/// Shorter windows are padded with zeros, on the side that keeps them within the source.
template <class Fill>
AxisTable window_table(const Axis& axis, const Fill& fill) {
  std::vector<std::int32_t> weights;
  std::vector<int> firsts(axis.count);
  std::vector<std::size_t> starts(axis.count + 1);
  std::size_t taps = 1;
  for (int column = 0; column < axis.count; ++column) {
    firsts[column] = fill(axis.first + column, weights);
    starts[column + 1] = weights.size();
    taps = std::max(taps, starts[column + 1] - starts[column]);
  }
  AxisTable table = empty_table(axis, static_cast<int>(taps));
  for (int column = 0; column < axis.count; ++column) {
    entry(table, 0, column) = std::min(firsts[column], axis.source - table.taps);
    int row = 1 + firsts[column] - entry(table, 0, column);
    for (std::size_t at = starts[column]; at < starts[column + 1]; ++at)
      entry(table, row++, column) = weights[at];
  }
  return table;
}

template <class Kernel>
AxisTable pillow_table(const Axis& axis, double radius, const Kernel& kernel) {
  // Pillow passes the source's extent as a float.
  const double scale = static_cast<double>(static_cast<float>(axis.source)) / axis.resized;
  const double filter_scale = std::max(scale, 1.0);
  const double support = radius * filter_scale;
  const double narrowing = 1 / filter_scale;
  std::vector<double> raw;
  return window_table(axis, [&](int index, std::vector<std::int32_t>& weights) {
    if (axis.source == axis.resized) {
      weights.push_back(1 << kConvolveBits);
      return index;
    }
    const double centre = (index + 0.5) * scale;
    const int first = std::max(0, static_cast<int>(std::trunc(centre - support + 0.5)));
    const int end = std::min(axis.source, static_cast<int>(std::trunc(centre + support + 0.5)));
    double total = 0;
    raw.clear();
    for (int tap = first; tap < end; ++tap)
      total += raw.emplace_back(kernel(std::abs((tap - centre + 0.5) * narrowing)));
    for (const double weight : raw) {
      const double share = total == 0 ? weight : weight / total;
      weights.push_back(static_cast<std::int32_t>(std::copysign(0.5, share) + share * (1 << kConvolveBits)));
    }
    return first;
  });
}

}  // namespace

AxisTable linear_table(const Axis& axis) {
  const double step = axis.opencv_step();
  return pair_table(axis, [&](int index) { return split(static_cast<float>((index + 0.5) * step - 0.5)); });
}

AxisTable nearest_table(const Axis& axis) {
  const double step = axis.opencv_step();
  return pair_table(axis, [&](int index) { return Between{static_cast<int>(index * step), 0}; });
}

AxisTable enlarging_area_table(const Axis& axis) {
  const double step = axis.opencv_step();
  const double ratio = static_cast<double>(axis.resized) / axis.source;
  return pair_table(axis, [&](int index) {
    const auto source = static_cast<int>(index * step);
    const auto overhang = static_cast<float>(index + 1 - (source + 1) * ratio);
    return Between{source, overhang <= 0 ? 0 : split(overhang).share};
  });
}

AxisTable area_table(const Axis& axis) {
  constexpr double kSliver = 1e-3;  // OpenCV leaves out a pixel that a cell covers less of.
  const double step = axis.opencv_step();
  return window_table(axis, [&](int index, std::vector<std::int32_t>& weights) {
    const double from = index * step;
    const double to = from + step;
    const double cell = std::min(step, axis.source - from);
    const int whole_end = std::min(static_cast<int>(to), axis.source - 1);
    const int whole_begin = std::min(static_cast<int>(std::ceil(from)), whole_end);
    const bool partial_first = whole_begin - from > kSliver;
    if (partial_first) weights.push_back(real_entry((whole_begin - from) / cell));
    weights.insert(weights.end(), whole_end - whole_begin, real_entry(1 / cell));
    if (to - whole_end > kSliver) weights.push_back(real_entry(std::min({to - whole_end, 1.0, cell}) / cell));
    return partial_first ? whole_begin - 1 : whole_begin;
  });
}

AxisTable box_table(const Axis& axis) {
  const int block = axis.source / axis.resized;
  return window_table(axis, [&](int index, std::vector<std::int32_t>& weights) {
    weights.insert(weights.end(), block, 1);
    return index * block;
  });
}

AxisTable triangle_table(const Axis& axis) {
  return pillow_table(axis, 1, [](double distance) { return distance < 1 ? 1 - distance : 0; });
}

AxisTable cubic_table(const Axis& axis) {
  return pillow_table(axis, 2, [](double x) {
    if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
  });
}

AxisTable affine_table(const Axis& axis) {
  AxisTable table = empty_table(axis, 2);
  for (int column = 0; column < axis.count; ++column) {
    const auto [index, share] = split(static_cast<float>(axis.first + column) / axis.warp_scale);
    set_neighbours(table, axis, column, index);
    entry(table, 2, column) = real_entry(share);
  }
  return table;
}

}  // namespace tensorprep
