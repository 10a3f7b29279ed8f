#include "lib/recipes/image/tables.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

namespace tensorprep {
namespace {

AxisTable empty_table(const Axis& axis, int taps) {
  const int stride = round_up(axis.count, kTableColumnMultiple);
  const std::size_t rows = 1 + round_up(taps, kTableTapMultiple);
  return {std::vector<std::int32_t>(rows * stride), stride, taps, axis.source};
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

Between opencv_position(int index, double step) {
  return split(static_cast<float>((index + 0.5) * step - 0.5));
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

struct Kernel {
  int radius;
  double (*weight)(double distance);
};

double sinc(double x) { return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi); }

constexpr Kernel kTriangle{1, [](double x) { return x < 1 ? 1 - x : 0; }};
constexpr Kernel kLanczos{3, [](double x) { return x < 3 ? sinc(x) * sinc(x / 3) : 0; }};
constexpr Kernel kCubic{2, [](double x) {
                          if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
                          return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
                        }};

/// Pillow's windows, which widen as the picture shrinks. PyTorch has the same ones, in f32 for float tensors.
/// Shorter windows are padded with zeros, on the side that keeps them within the source.
///
/// Every picture of a batch needs new ones, so the inner loops run over the columns, and can be vectorised.
template <class Real, const Kernel& kKernel>
class Windows {
 public:
  explicit Windows(const Axis& axis) : axis_(axis), starts_(axis.count) {
    if (axis.source == axis.resized) {
      std::iota(starts_.begin(), starts_.end(), axis.first);
      shares_.assign(starts_.size(), 1);
    } else {
      weigh();
    }
  }

  [[nodiscard]] Real largest_share() const { return std::ranges::max(shares_); }

  /// `stored` turns a share into its entry.
  template <class Store>
  [[nodiscard]] AxisTable table(const Store& stored) const {
    AxisTable made = empty_table(axis_, taps_);
    std::ranges::copy(starts_, made.entries.begin());
    for (int tap = 0; tap < taps_; ++tap) {
      std::ranges::transform(std::span(shares_).subspan(tap * starts_.size(), starts_.size()),
                             &entry(made, 1 + tap, 0), stored);
    }
    return made;
  }

 private:
  void weigh() {
    // Both libraries pass the source's extent as a float.
    const int source = axis_.source;
    const Real scale = static_cast<Real>(static_cast<float>(source)) / static_cast<Real>(axis_.resized);
    const Real support = kKernel.radius * std::max<Real>(scale, 1);
    const Real narrowing = 1 / std::max<Real>(scale, 1);
    const std::size_t count = starts_.size();
    std::vector<Real> centres(count);
    std::vector<int> firsts(count);
    std::vector<int> ends(count);
    int taps = 1;
    for (int column = 0, index = axis_.first; column < std::ssize(centres); ++column, ++index) {
      centres[column] = static_cast<Real>((index + 0.5) * scale);
      // NOLINTBEGIN(bugprone-incorrect-roundings): the references truncate these sums too.
      firsts[column] = std::max(0, static_cast<int>(centres[column] - support + 0.5));
      ends[column] = std::min(source, static_cast<int>(centres[column] + support + 0.5));
      // NOLINTEND(bugprone-incorrect-roundings)
      taps = std::max(taps, ends[column] - firsts[column]);
    }
    taps_ = taps;
    std::ranges::transform(firsts, starts_.begin(),
                           [&](int first) { return std::min(first, source - taps); });

    shares_.resize(taps * count);
    std::vector<Real> totals(count);
    for (int tap = 0; tap < taps; ++tap) {
      Real* const shares = &shares_[tap * count];
      for (std::size_t column = 0; column < count; ++column) {
        const int pixel = starts_[column] + tap;
        const auto distance =
            static_cast<Real>((static_cast<Real>(pixel) - centres[column] + 0.5) * narrowing);
        const auto weight = static_cast<Real>(kKernel.weight(std::abs(distance)));
        shares[column] = std::min(pixel - firsts[column], ends[column] - 1 - pixel) >= 0 ? weight : 0;
        totals[column] += shares[column];
      }
    }
    std::ranges::replace(totals, 0, 1);
    for (auto shares = shares_.begin(); shares != shares_.end();)
      shares = std::transform(shares, shares + std::ssize(totals), totals.begin(), shares, std::divides());
  }

  Axis axis_;
  int taps_ = 1;
  std::vector<int> starts_;   // The source index of each column's first tap.
  std::vector<Real> shares_;  // A row for each tap. Each column adds up to 1.
};

/// The weights are rounded to `bits`, and then stored in the kernels' precision, which changes no sum.
template <const Kernel& kKernel>
AxisTable fixed_point_table(const Axis& axis, int bits = kConvolveBits) {
  return Windows<double, kKernel>(axis).table([bits](double share) {
    const auto rounded = static_cast<std::int32_t>(std::copysign(0.5, share) + share * (1 << bits));
    return rounded * (1 << (kConvolveBits - bits));
  });
}

/// PyTorch gives the weights as many bits as keep the largest of the whole axis within an i16.
template <const Kernel& kKernel>
AxisTable torch_table(const Axis& axis) {
  constexpr int kColumnsAtOnce = 1024;  // The whole axis may be far longer than its visible part.
  double largest = 0;
  Axis part = axis;
  for (part.first = 0; part.first < axis.resized; part.first += part.count) {
    part.count = std::min(kColumnsAtOnce, axis.resized - part.first);
    largest = std::max(largest, Windows<double, kKernel>(part).largest_share());
  }
  int bits = 0;
  while (bits < kConvolveBits && 0.5 + largest * (1 << (bits + 1)) < 1 << 15) ++bits;
  return fixed_point_table<kKernel>(axis, bits);
}

template <const Kernel& kKernel>
AxisTable antialiased_real_table(const Axis& axis) {
  return Windows<float, kKernel>(axis).table(real_entry);
}

/// The weights of the four pixels around a position, by Keys' cubic with a = -0.75.
std::array<float, 4> sharp_cubic_weights(float share) {
  constexpr float kA = -0.75F;
  const auto inner = [](float x) { return ((kA + 2) * x - (kA + 3)) * x * x + 1; };
  const float before = ((kA * (share + 1) - 5 * kA) * (share + 1) + 8 * kA) * (share + 1) - 4 * kA;
  return {before, inner(share), inner(1 - share), 1 - before - inner(share) - inner(1 - share)};
}

/// Appends a window that may overhang the source. A tap past an edge reads the pixel at the edge, so its
/// weight is added to that pixel's. Returns the first source index.
template <std::size_t kTaps, class Store>
int append_within_source(const Axis& axis, int first, const std::array<float, kTaps>& taps,
                         std::vector<std::int32_t>& weights, const Store& stored) {
  const auto inside = [&](int tap) { return std::clamp(first + tap, 0, axis.source - 1); };
  std::array<float, kTaps> merged{};
  for (int tap = 0; tap < static_cast<int>(kTaps); ++tap) merged[inside(tap) - inside(0)] += taps[tap];
  for (int tap = 0; tap <= inside(kTaps - 1) - inside(0); ++tap) weights.push_back(stored(merged[tap]));
  return inside(0);
}

float torch_scale(const Axis& axis) {
  return static_cast<float>(axis.source) / static_cast<float>(axis.resized);
}

float torch_position(const Axis& axis, int index) {
  return std::fma(torch_scale(axis), static_cast<float>(index) + 0.5F, -0.5F);
}

/// The side begins at `offset` in the canvas, which is negative where the canvas crops it.
Axis visible_axis(int source, int resized, int offset, int canvas, bool vertical) {
  const int first = std::max(-offset, 0);
  return {source, resized, first, std::max(std::min(resized, canvas - offset) - first, 0), vertical};
}

}  // namespace

std::pair<Axis, Axis> visible_axes(const Placement& place) {
  return {visible_axis(place.source.width, place.resized.width, place.left, place.canvas.width, false),
          visible_axis(place.source.height, place.resized.height, place.top, place.canvas.height, true)};
}

AxisTable linear_table(const Axis& axis) {
  const double step = axis.opencv_step();
  return pair_table(axis, [&](int index) { return opencv_position(index, step); });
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

AxisTable pillow_bilinear_table(const Axis& axis) { return fixed_point_table<kTriangle>(axis); }
AxisTable pillow_bicubic_table(const Axis& axis) { return fixed_point_table<kCubic>(axis); }
AxisTable pillow_lanczos_table(const Axis& axis) { return fixed_point_table<kLanczos>(axis); }
AxisTable torch_bilinear_table(const Axis& axis) { return torch_table<kTriangle>(axis); }
AxisTable torch_bicubic_table(const Axis& axis) { return torch_table<kCubic>(axis); }

AxisTable pillow_nearest_table(const Axis& axis) {
  // Pillow adds the step up from the first pixel, and its rounding errors with it.
  const double step = static_cast<double>(static_cast<float>(axis.source)) / axis.resized;
  double position = step / 2;
  int reached = 0;
  return pair_table(axis, [&](int index) {
    for (; reached < index; ++reached) position += step;
    return Between{static_cast<int>(position), 0};
  });
}

AxisTable torch_nearest_table(const Axis& axis) {
  return pair_table(axis, [&](int index) {
    return Between{static_cast<int>(static_cast<float>((index + 0.5) * torch_scale(axis))), 0};
  });
}

AxisTable real_bilinear_table(const Axis& axis) {
  if (axis.antialias) return antialiased_real_table<kTriangle>(axis);
  return window_table(axis, [&](int index, std::vector<std::int32_t>& weights) {
    const auto [first, share] = split(std::max(torch_position(axis, index), 0.0F));
    return append_within_source(axis, first, std::array{1 - share, share}, weights, real_entry);
  });
}

AxisTable real_bicubic_table(const Axis& axis) {
  if (axis.antialias) return antialiased_real_table<kCubic>(axis);
  return window_table(axis, [&](int index, std::vector<std::int32_t>& weights) {
    const auto [second, share] = split(torch_position(axis, index));
    return append_within_source(axis, second - 1, sharp_cubic_weights(share), weights, real_entry);
  });
}

AxisTable opencv_cubic_table(const Axis& axis) {
  const double step = axis.opencv_step();
  const auto window_at = [&](int index) {
    const auto [second, share] = opencv_position(index, step);
    std::array<float, 4> taps = sharp_cubic_weights(share);
    for (float& tap : taps) tap = std::nearbyint(tap * (1 << kLinearBits));
    return std::pair(second - 1, taps);
  };
  const auto whole = [](float weight) { return static_cast<std::int32_t>(weight); };
  if (!axis.vertical) {
    return window_table(axis, [&](int index, std::vector<std::int32_t>& weights) {
      const auto [first, taps] = window_at(index);
      return append_within_source(axis, first, taps, weights, whole);
    });
  }
  // Rows are mixed in floats, where adding two weights first would round differently.
  AxisTable table = empty_table(axis, 4);
  for (int column = 0; column < axis.count; ++column) {
    const auto [first, taps] = window_at(axis.first + column);
    entry(table, 0, column) = first;
    for (int tap = 0; tap < 4; ++tap) entry(table, 1 + tap, column) = whole(taps[tap]);
  }
  return table;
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
