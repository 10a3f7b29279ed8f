// Constants that people write have few digits, so those are tried first; any others by their bits.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/inspect/match.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr int kMaxDigits = 7;
constexpr int kMaxSteps = 24;

struct Line {
  double slope;
  double offset;
};

/// How well constants have to fit, from the best to the worst.
enum class Fit {
  exact,
  most_levels,  ///< To within the float filters' tolerance.
  unbiased,     ///< Under an unknown filter most levels are near, and lie above as often as below.
};

bool is_unbiased(std::span<const ValuePair> pairs, const Conversion& conversion, int channel) {
  const double step = (conversion(255, channel) - conversion(0, channel)) / 255.0;
  LineFit errors;
  for (const auto [level, value] : pairs) {
    const double error = (value - conversion(level, channel)) / step;
    if (std::abs(error) < 1.5) errors.add(level, error);
  }
  const auto bias_at = [&](double level) { return std::abs(errors.slope() * level + errors.offset()); };
  return 2 * errors.count() > static_cast<double>(pairs.size()) && std::max(bias_at(64), bias_at(192)) < 0.4;
}

bool reproduces(std::span<const ValuePair> pairs, const ImageSettings& settings, int channel, Fit fit) {
  const Conversion conversion = conversion_of(settings);
  const auto stored = [&](float level) { return stored_as(conversion(level, channel), settings.dtype); };
  if (fit == Fit::exact)
    return std::ranges::all_of(
        pairs, [&](const ValuePair& pair) { return bits_of(stored(pair.level)) == bits_of(pair.value); });
  if (fit == Fit::unbiased) return is_unbiased(pairs, conversion, channel);
  const float margin = 1e-5F * std::abs(conversion(255, channel) - conversion(0, channel));
  return 2 * std::ranges::count_if(
                 pairs,
                 [&](const ValuePair& pair) { return std::abs(stored(pair.level) - pair.value) <= margin; }) >
         std::ssize(pairs);
}

Line least_squares(std::span<const ValuePair> pairs) {
  LineFit fit;
  for (const ValuePair& pair : pairs) fit.add(pair.level, pair.value);
  if (fit.slope() != 0) return {fit.slope(), fit.offset()};
  // A flat picture allows any scale, so it gets the usual one.
  return {1.0 / 255, pairs.empty() ? 0 : fit.offset() - pairs.front().level / 255.0};
}

/// The line through the half of the pairs that lie nearest to a line.
Line line_through_most(std::span<const ValuePair> pairs) {
  Line line = least_squares(pairs);
  std::vector<ValuePair> nearest(pairs.begin(), pairs.end());
  for (int round = 0; round < 8; ++round) {
    std::ranges::sort(nearest, {}, [&](const ValuePair& pair) {
      return std::abs(line.slope * pair.level + line.offset - pair.value);
    });
    line = least_squares(std::span(nearest).first((nearest.size() + 1) / 2));
  }
  return line;
}

/// A 16-bit value stands for an interval. This is the line that passes through them all with the most room.
Line line_through_intervals(std::span<const ValuePair> pairs, DType dtype, const Line& start) {
  const auto offsets = [&](double slope) {
    std::array<double, 2> range{-INFINITY, INFINITY};
    for (const auto [level, value] : pairs) {
      const std::uint16_t bits = encode(std::abs(value), dtype);
      const auto halfway = [&](int step) {
        const auto next = static_cast<std::uint16_t>(bits + step);
        return std::copysign((std::abs(value) + (dtype == DType::f16 ? from_f16(next) : from_bf16(next))) / 2,
                             value);
      };
      const double outer = halfway(1);
      const double inner = bits == 0 ? -outer : halfway(-1);
      range = {std::max(range[0], std::min(inner, outer) - slope * level),
               std::min(range[1], std::max(inner, outer) - slope * level)};
    }
    return range;
  };
  const auto room = [&](double slope) { return offsets(slope)[1] - offsets(slope)[0]; };
  double low = start.slope * 0.99;
  double high = start.slope * 1.01;
  for (int round = 0; round < 40; ++round) {
    const double third = (high - low) / 3;
    room(low + third) < room(high - third) ? low += third : high -= third;
  }
  return room(low) >= 0 && std::isfinite(room(low)) ? Line{low, (offsets(low)[0] + offsets(low)[1]) / 2}
                                                    : start;
}

float to_digits(double value, int digits) {
  return parse_real<float>(fmt::format("{:.{}g}", value, digits)).value_or(0);
}

/// Values near an estimate, each with a cost: its digits.
std::vector<std::pair<int, float>> candidates_near(double estimate, float usual, Fit fit) {
  std::vector<std::pair<int, float>> candidates{{0, usual}};
  for (int digits = 1; digits <= kMaxDigits; ++digits)
    candidates.emplace_back(digits, to_digits(estimate, digits));
  auto above = static_cast<float>(estimate);
  float below = above;
  for (int step = 0; fit == Fit::exact && step < kMaxSteps; ++step) {
    candidates.emplace_back(kMaxDigits + 2, std::exchange(above, std::nextafter(above, INFINITY)));
    candidates.emplace_back(kMaxDigits + 2, below = std::nextafter(below, -INFINITY));
  }
  return candidates;
}

double scale_of(const ImageSettings& settings) {
  return settings.multiplier ? *settings.multiplier : 1.0 / settings.divisor;
}

/// Sets one channel's mean and std under the settings' scale. Returns their cost, or none if no two fit.
std::optional<int> fit_channel(std::span<const ValuePair> pairs, const Line& line, int channel, Fit fit,
                               ImageSettings& settings) {
  const double fitted_std = scale_of(settings) / line.slope;
  std::optional<int> least;
  ImageSettings trial = settings;
  const std::vector<std::pair<int, float>> means = candidates_near(-line.offset * fitted_std, 0, fit);
  for (const auto& [std_cost, std] : candidates_near(fitted_std, 1, fit)) {
    for (const auto& [mean_cost, mean] : means) {
      trial.std[channel] = std;
      trial.mean[channel] = mean;
      if (std_cost + mean_cost >= least.value_or(INT32_MAX) || std == 0 || !std::isfinite(std + mean) ||
          !reproduces(pairs, trial, channel, fit))
        continue;
      least = std_cost + mean_cost;
      settings = trial;
    }
  }
  return least;
}

void copy_conversion(const ImageSettings& from, ImageSettings& to) {
  to.divisor = from.divisor;
  to.multiplier = from.multiplier;
  to.mean = from.mean;
  to.std = from.std;
  to.reciprocal_std = from.reciprocal_std;
  to.fused_rescale = from.fused_rescale;
}

/// Every scale that is in use, and the first channel's own. All but the usual two have a cost, so that they
/// are chosen only if they make the other constants much shorter.
std::vector<std::pair<int, ImageSettings>> scalings(double slope) {
  std::vector<std::pair<int, ImageSettings>> all;
  for (const bool reciprocal : {false, true}) {
    const auto add = [&](int cost, double divisor) {
      if (!std::isnormal(divisor)) return;
      all.push_back({cost, {.divisor = static_cast<float>(divisor), .reciprocal_std = reciprocal}});
      all.push_back({cost, {.multiplier = static_cast<float>(1 / divisor), .reciprocal_std = reciprocal}});
    };
    for (const double divisor : {255.0, 1.0}) add(0, divisor);
    for (const double divisor : {127.5, 128.0, 256.0}) add(kMaxDigits, divisor);
    add(kMaxDigits, to_digits(1 / slope, 5));
    for (const int digits : {4, kMaxDigits})
      all.push_back({kMaxDigits, {.multiplier = to_digits(slope, digits), .reciprocal_std = reciprocal}});
  }
  all.push_back({0, {.divisor = 255, .fused_rescale = true}});
  return all;
}

using ChannelPairs = std::span<const std::vector<ValuePair>>;

bool take_preset_conversion(ChannelPairs channels, Fit fit, ImageSettings& settings) {
  for (const auto& [name, preset] : all_image_presets()) {
    for (const bool fused_rescale : {false, true}) {
      ImageSettings trial = settings;
      copy_conversion(preset, trial);
      trial.fused_rescale = fused_rescale;
      bool fits = true;
      for (int channel = 0; channel < std::ssize(channels); ++channel)
        fits = fits && reproduces(channels[channel], trial, channel, fit);
      if (!fits) continue;
      settings = trial;
      return true;
    }
  }
  return false;
}

/// If no constants fit, those of the nearest lines are left in the settings.
bool fit_constants(ChannelPairs channels, Fit fit, ImageSettings& settings) {
  std::vector<Line> lines;
  copy_conversion({.divisor = 255}, settings);
  for (const std::vector<ValuePair>& pairs : channels) {
    Line& line = lines.emplace_back(fit == Fit::exact ? least_squares(pairs) : line_through_most(pairs));
    if (settings.dtype != DType::f32) line = line_through_intervals(pairs, settings.dtype, line);
    const double fitted_std = 1 / (255 * line.slope);
    if (!std::isnormal(static_cast<float>(fitted_std)) ||
        !std::isfinite(static_cast<float>(line.offset * fitted_std)))
      return false;
    settings.std[lines.size() - 1] = to_digits(fitted_std, 4);
    settings.mean[lines.size() - 1] =
        static_cast<float>(std::round(-line.offset * fitted_std * 1e4) / 1e4) + 0.0F;
  }
  int least = INT32_MAX;
  for (auto [scale_cost, trial] : scalings(lines.front().slope)) {
    trial.dtype = settings.dtype;
    std::optional<int> cost = scale_cost;
    for (int channel = 0; cost && channel < std::ssize(channels); ++channel) {
      const std::optional<int> more = fit_channel(channels[channel], lines[channel], channel, fit, trial);
      cost = more ? std::optional(*cost + *more) : std::nullopt;
    }
    if (cost.value_or(INT32_MAX) >= least) continue;
    least = *cost;
    copy_conversion(trial, settings);
  }
  return least != INT32_MAX;
}

}  // namespace

bool fit_conversion(ChannelPairs channels, ImageSettings& settings) {
  const bool fits =
      std::ranges::any_of(std::array{Fit::exact, Fit::most_levels, Fit::unbiased}, [&](Fit fit) {
        return take_preset_conversion(channels, fit, settings) || fit_constants(channels, fit, settings);
      });
  if (channels.size() == 1) {
    settings.mean.fill(settings.mean[0]);
    settings.std.fill(settings.std[0]);
  }
  return fits;
}

}  // namespace tensorprep
