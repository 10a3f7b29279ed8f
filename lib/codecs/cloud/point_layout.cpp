#include "lib/codecs/cloud/point_layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tensorprep {
namespace {

constexpr std::size_t kMinPoints = 16;
constexpr std::size_t kMinValues = 3;
constexpr std::size_t kMaxValues = 16;

/// The sample is this many runs of consecutive points, spread over the file.
constexpr std::size_t kRuns = 8;
constexpr std::size_t kPointsInRun = 128;

struct FloatFormat {
  Element element;
  int fraction_bits;
  // Few of a scan's coordinates lie more powers of two than these below and above their median.
  int spread_below;
  int spread_above;
};

/// In the order in which they are suggested. The exponent of f16 is so short that noise shows only in large
/// values.
constexpr std::array kFormats{FloatFormat{Element::f32, 23, 20, 16}, FloatFormat{Element::f64, 52, 20, 16},
                              FloatFormat{Element::f16, 10, 40, 6}};

/// Computed clouds have the last bits of an f32 or an f64 where they should have 0, as from cos(pi / 2).
bool is_round_off(double share_of_median) {
  const int exponent = std::ilogb(share_of_median);
  return exponent >= -26 || (exponent >= -56 && exponent <= -46);
}

class ValueSample {
 public:
  ValueSample(std::string_view file, const PointLayout& layout)
      : width_(layout.values), format_(*std::ranges::find(kFormats, layout.element, &FloatFormat::element)) {
    const std::size_t points = file.size() / layout.bytes();
    const std::size_t runs = points > kRuns * kPointsInRun ? kRuns : 1;
    const std::size_t value_bytes = info_of(layout.element).bytes;
    run_values_ = (runs == 1 ? points : kPointsInRun) * width_;
    values_.reserve(runs * run_values_);
    classes_.reserve(runs * run_values_);
    for (std::size_t run = 0; run < runs; ++run) {
      const char* next = file.data() + points * run / runs * layout.bytes();
      for (std::size_t count = 0; count < run_values_; ++count, next += value_bytes) {
        values_.push_back(value_at(next, layout.element));
        const auto top_bits = load<std::uint16_t>(next + value_bytes - 2);
        classes_.push_back(top_bits >> (format_.fraction_bits + 1) % 16);
      }
    }
  }

  /// Read as another type, or in another byte order, fractions become exponents, and magnitudes scatter.
  [[nodiscard]] bool has_scattered_coordinates() const {
    constexpr double kLidarRange = 500;
    constexpr double kFarthest = 1e8;
    constexpr double kNearest = 1e-37;  // Integers that are read as floats lie below this.
    std::size_t scattered = 0;
    std::size_t counted = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      std::vector<double> sizes;
      sizes.reserve(values_.size() / width_);
      for (std::size_t point = 0; point < values_.size(); point += width_) {
        // A beam without a return is stored as NaN, or with one value for all three coordinates.
        const double size = std::abs(values_[point + axis]);
        const bool is_mark = size == std::abs(values_[point + (axis + 1) % 3]);
        if (size != 0 && std::isfinite(size) && !is_mark) sizes.push_back(size);
      }
      if (sizes.empty()) continue;
      const double median = median_of(sizes);
      const double min = std::ldexp(median, -format_.spread_below);
      const double max = std::clamp(std::ldexp(median, format_.spread_above), kLidarRange, kFarthest);
      // Round-off lies far below all real values, while scatter tails off.
      const bool has_gap =
          std::ranges::none_of(sizes, [&](double size) { return size >= min && size < 64 * min; });
      scattered += std::ranges::count_if(sizes, [&](double size) {
        return size < kNearest || (size < min && (!has_gap || !is_round_off(size / median))) || size > max;
      });
      counted += sizes.size();
    }
    return scattered >= kMinPoints / 2 && 20 * scattered > counted;
  }

  /// Values that were widened from a narrower type do not scatter. Their lower halves are all zero instead,
  /// and their upper halves read as numbers near 2.
  [[nodiscard]] bool has_empty_halves() const {
    std::size_t upper_halves = 0;
    for (std::size_t at = 0; at < values_.size(); ++at) {
      const double size = std::abs(values_[at]);
      if (size == 0 || at % width_ >= 3) continue;
      if (at % 2 == 0 || size < 0.25 || size > 8) return false;
      ++upper_halves;
    }
    return format_.element != Element::f64 && 2 * upper_halves * width_ > values_.size();
  }

  /// Each column has its own signs and magnitudes, so values resemble those a whole point further on more
  /// than any others. That holds even for points in random order, by the Cauchy-Schwarz inequality.
  [[nodiscard]] bool repeats_at_another_width() const {
    const double own = likeness(width_);
    for (std::size_t width = 2; width <= kMaxValues && 8 * width <= run_values_; ++width) {
      if (width % width_ == 0) {
        // Lidars take their beams in turn, so only an x and a y that are quite unlike the next point's count.
        const double coordinates = likeness(width, 0, 2);
        if (coordinates > 0.2 + chance() && likeness(width_, 0, 2) < 0.15 * coordinates) return true;
      } else if (width_ % width == 0) {
        // Several points were taken for one if its last part is as like the next one's first as whole points
        // are.
        const double parts = likeness(width, width_ - width, width);
        if (parts > own - 0.05 && parts > likeness(1) + 0.1 + chance()) return true;
      } else if (likeness(width) > own + std::max(0.05, chance())) {
        return true;
      }
    }
    return false;
  }

  /// In a file of all the x, then all the y and so on, the columns look alike, and the parts of the file do
  /// not.
  [[nodiscard]] bool is_stored_by_column() const {
    const double own = likeness(width_);
    if (std::min(likeness(1), likeness(2)) < own - chance() || std::is_sorted(values_.begin(), values_.end()))
      return false;
    const std::size_t half = classes_.size() / 2;
    return static_cast<double>(count_alike(0, half, half)) / static_cast<double>(half) < 0.6 * own - chance();
  }

 private:
  static double median_of(std::vector<double>& numbers) {
    const auto middle = numbers.begin() + std::ssize(numbers) / 2;
    std::nth_element(numbers.begin(), middle, numbers.end());
    return *middle;
  }

  /// Five standard deviations of the difference between two shares that differ only by chance.
  [[nodiscard]] double chance() const { return 3.5 / std::sqrt(static_cast<double>(values_.size())); }

  [[nodiscard]] std::size_t count_alike(std::size_t first, std::size_t count, std::size_t lag) const {
    std::uint32_t alike = 0;  // A narrow sum lets the compiler compare more values at once.
    for (std::size_t at = first; at < first + count; ++at)
      alike += classes_[at] == classes_[at + lag] ? 1 : 0;
    return alike;
  }

  /// The share of the values that are of the same class as the value `lag` further on.
  [[nodiscard]] double likeness(std::size_t lag) const {
    std::size_t alike = 0;
    std::size_t counted = 0;
    for (std::size_t run = 0; run < classes_.size(); run += run_values_, counted += run_values_ - lag)
      alike += count_alike(run, run_values_ - lag, lag);
    return static_cast<double>(alike) / static_cast<double>(counted);
  }

  /// The same for some columns only.
  [[nodiscard]] double likeness(std::size_t lag, std::size_t first_column, std::size_t columns) const {
    std::size_t alike = 0;
    std::size_t counted = 0;
    for (std::size_t run = 0; run < classes_.size(); run += run_values_) {
      for (std::size_t at = first_column; at + columns + lag <= run_values_; at += width_, counted += columns)
        alike += count_alike(run + at, columns, lag);
    }
    return static_cast<double>(alike) / static_cast<double>(counted);
  }

  std::size_t width_;
  const FloatFormat& format_;
  std::size_t run_values_ = 0;
  std::vector<double> values_;
  std::vector<std::uint16_t> classes_;  // Each value's sign, and its magnitude to a factor of four.
};

}  // namespace

bool is_plausible(std::string_view file, const PointLayout& layout) {
  if (file.size() < kMinPoints * layout.bytes()) return true;
  const ValueSample sample(file, layout);
  return !sample.has_scattered_coordinates() && !sample.has_empty_halves() &&
         !sample.repeats_at_another_width() && !sample.is_stored_by_column();
}

std::optional<PointLayout> plausible_layout(std::string_view file, const PointLayout& given) {
  const auto fits = [&](const PointLayout& layout) {
    return file.size() % layout.bytes() == 0 && file.size() >= kMinPoints * layout.bytes() &&
           is_plausible(file, layout);
  };
  // A multiple of the true width can pass too, so after the given width the narrowest comes first.
  for (const FloatFormat& format : kFormats) {
    if (fits({format.element, given.values})) return PointLayout{format.element, given.values};
  }
  for (std::size_t width = kMinValues; width <= kMaxValues; ++width) {
    for (const FloatFormat& format : kFormats) {
      if (fits({format.element, width})) return PointLayout{format.element, width};
    }
  }
  return std::nullopt;
}

}  // namespace tensorprep
