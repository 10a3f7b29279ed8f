#include "lib/io/cloud/point_layout.hpp"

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
  int max_spread;  ///< Few of a scan's coordinates lie more powers of two than this from their median.
};

/// In the order in which they are suggested. The exponent of f16 is so short that even noise spreads little.
constexpr std::array kFormats{FloatFormat{Element::f32, 23, 16}, FloatFormat{Element::f64, 52, 16},
                              FloatFormat{Element::f16, 10, 7}};

class Sample {
 public:
  Sample(std::string_view file, const PointLayout& layout)
      : width_(layout.values), format_(*std::ranges::find(kFormats, layout.element, &FloatFormat::element)) {
    const std::size_t points = file.size() / layout.bytes();
    const std::size_t runs = points > kRuns * kPointsInRun ? kRuns : 1;
    const std::size_t value_bytes = info_of(layout.element).bytes;
    run_values_ = (runs == 1 ? points : kPointsInRun) * width_;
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
    constexpr double kFarthest = 1e8;
    constexpr double kNearest = 1e-37;  // Integers that are read as floats lie below this.
    std::size_t scattered = 0;
    std::size_t counted = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      std::vector<double> sizes;
      for (std::size_t point = 0; point < values_.size(); point += width_) {
        // A beam without a return is stored as NaN, or with one value for all three coordinates.
        const double size = std::abs(values_[point + axis]);
        const bool is_mark = size == std::abs(values_[point + (axis + 1) % 3]);
        if (size != 0 && std::isfinite(size) && !is_mark) sizes.push_back(size);
      }
      if (sizes.empty()) continue;
      const double median = median_of(sizes);
      const double min = std::max(kNearest, std::ldexp(median, -format_.max_spread));
      const double max = std::min(kFarthest, std::ldexp(median, format_.max_spread));
      scattered += std::ranges::count_if(sizes, [&](double size) { return size < min || size > max; });
      counted += sizes.size();
    }
    return scattered >= kMinPoints / 2 && 10 * scattered > counted;
  }

  /// Values that were widened from a narrower type do not scatter. Their lower halves are all zero instead.
  [[nodiscard]] bool has_empty_halves() const {
    std::array<std::size_t, 2> filled{};
    for (std::size_t at = 0; at < values_.size(); ++at) filled[at % 2] += values_[at] != 0 ? 1 : 0;
    return format_.element != Element::f64 && filled[0] == 0 && 4 * filled[1] > values_.size();
  }

  /// Each column has its own signs and magnitudes, so values resemble those a whole point further on more
  /// than any others. That holds even for points in random order, by the Cauchy-Schwarz inequality.
  [[nodiscard]] bool repeats_at_another_width() const {
    const double own = likeness(width_, width_);
    const double chance = 3.5 / std::sqrt(static_cast<double>(values_.size()));
    for (std::size_t width = kMinValues; width <= kMaxValues && 8 * width <= run_values_; ++width) {
      if (width % width_ == 0) {
        // Lidars take their beams in turn, so only an x and a y that are quite unlike the next point's count.
        const double coordinates = likeness(width, 2);
        if (coordinates > 0.2 + chance && likeness(width_, 2) < 0.15 * coordinates) return true;
      } else if (width_ % width == 0) {
        // Two points were taken for one if its halves are as alike as neighbouring points are.
        const double halves = likeness(width, width_);
        if (halves > own - 0.02 && halves > likeness(1, width_) + 0.1 + chance) return true;
      } else if (likeness(width, width_) > own + std::max(0.05, chance)) {
        return true;
      }
    }
    return false;
  }

  /// In a file of all the x, then all the y and so on, a point's x and y are neighbours on one axis.
  [[nodiscard]] bool is_stored_by_column() const {
    std::vector<double> within_points;
    std::vector<double> between_points;
    for (std::size_t x = width_; x < values_.size(); x += width_) {
      const double within = std::abs(values_[x + 1] - values_[x]);
      const double between = std::abs(values_[x] - values_[x - width_]);
      if (!std::isfinite(within + between)) continue;
      within_points.push_back(within);
      between_points.push_back(between);
    }
    if (within_points.size() < kPointsInRun || std::is_sorted(values_.begin(), values_.end())) return false;
    const double within = median_of(within_points);
    return within > 0 && within < 0.7 * median_of(between_points) &&
           likeness(2, width_) > likeness(width_, width_);
  }

 private:
  static double median_of(std::vector<double>& numbers) {
    const auto middle = numbers.begin() + std::ssize(numbers) / 2;
    std::nth_element(numbers.begin(), middle, numbers.end());
    return *middle;
  }

  /// The share of the values in the first `columns` that are of the same class as the value `lag` further on.
  [[nodiscard]] double likeness(std::size_t lag, std::size_t columns) const {
    std::size_t alike = 0;
    std::size_t counted = 0;
    // All columns together are one stretch of memory, which the compiler can vectorise.
    const std::size_t stretch = columns == width_ ? run_values_ - lag : columns;
    const std::size_t step = columns == width_ ? run_values_ : width_;
    for (std::size_t run = 0; run < classes_.size(); run += run_values_) {
      for (std::size_t first = run; first + stretch + lag <= run + run_values_;
           first += step, counted += stretch) {
        for (std::size_t at = first; at < first + stretch; ++at)
          alike += classes_[at] == classes_[at + lag] ? 1 : 0;
      }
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
  const Sample sample(file, layout);
  return !sample.has_scattered_coordinates() && !sample.has_empty_halves() &&
         !sample.repeats_at_another_width() && !sample.is_stored_by_column();
}

std::optional<PointLayout> plausible_layout(std::string_view file, const PointLayout& given) {
  std::vector<std::size_t> widths{given.values};
  for (std::size_t width = kMinValues; width <= kMaxValues; ++width) widths.push_back(width);
  for (const FloatFormat& format : kFormats) {
    for (const std::size_t width : widths) {
      const PointLayout layout{format.element, width};
      if (file.size() % layout.bytes() == 0 && file.size() >= kMinPoints * layout.bytes() &&
          is_plausible(file, layout))
        return layout;
    }
  }
  return std::nullopt;
}

}  // namespace tensorprep
