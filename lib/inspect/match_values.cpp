// Constants that people write have few digits, so those are tried first; any others by their bits.

#include <fmt/core.h>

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

float stored_as(float value, DType dtype) {
  if (dtype == DType::f16) return from_f16(to_f16(value));
  return dtype == DType::bf16 ? from_bf16(to_bf16(value)) : value;
}

bool reproduces(std::span<const ValuePair> pairs, const ImageSettings& settings, int channel) {
  const Conversion conversion = conversion_of(settings);
  return std::all_of(pairs.begin(), pairs.end(), [&](const ValuePair& pair) {
    return bits_of(stored_as(conversion(pair.level, channel), settings.dtype)) == bits_of(pair.value);
  });
}

Line least_squares(std::span<const ValuePair> pairs) {
  LineFit fit;
  for (const ValuePair& pair : pairs) fit.add(pair.level, pair.value);
  if (fit.slope() != 0) return {fit.slope(), fit.offset()};
  // A flat picture allows any scale, so it gets the usual one.
  return {1.0 / 255, pairs.empty() ? 0 : fit.offset() - pairs.front().level / 255.0};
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
std::vector<std::pair<int, float>> candidates_near(double estimate, float usual) {
  std::vector<std::pair<int, float>> candidates{{0, usual}};
  for (int digits = 1; digits <= kMaxDigits; ++digits)
    candidates.emplace_back(digits, to_digits(estimate, digits));
  auto above = static_cast<float>(estimate);
  float below = above;
  for (int step = 0; step < kMaxSteps; ++step) {
    candidates.emplace_back(kMaxDigits + 2, std::exchange(above, std::nextafter(above, INFINITY)));
    candidates.emplace_back(kMaxDigits + 2, below = std::nextafter(below, -INFINITY));
  }
  return candidates;
}

double scale_of(const ImageSettings& settings) {
  return settings.multiplier ? *settings.multiplier : 1.0 / settings.divisor;
}

/// Sets one channel's mean and std under the settings' scale. Returns their cost, or none if no two fit.
std::optional<int> fit_channel(std::span<const ValuePair> pairs, const Line& line, int channel,
                               ImageSettings& settings) {
  const double fitted_std = scale_of(settings) / line.slope;
  std::optional<int> least;
  ImageSettings trial = settings;
  const std::vector<std::pair<int, float>> means = candidates_near(-line.offset * fitted_std, 0);
  for (const auto& [std_cost, std] : candidates_near(fitted_std, 1)) {
    for (const auto& [mean_cost, mean] : means) {
      trial.std[channel] = std;
      trial.mean[channel] = mean;
      if (std_cost + mean_cost >= least.value_or(INT32_MAX) || std == 0 || !std::isfinite(std + mean) ||
          !reproduces(pairs, trial, channel))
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
}

/// Every scale that is in use, and the first channel's own.
std::vector<ImageSettings> scalings(double slope) {
  std::vector<ImageSettings> all;
  for (const bool reciprocal : {false, true}) {
    for (const double divisor :
         {255.0, 1.0, 127.5, 128.0, 256.0, static_cast<double>(to_digits(1 / slope, 5))}) {
      if (!std::isnormal(divisor)) continue;
      all.push_back({.divisor = static_cast<float>(divisor), .reciprocal_std = reciprocal});
      all.push_back({.multiplier = static_cast<float>(1 / divisor), .reciprocal_std = reciprocal});
    }
    for (const int digits : {4, kMaxDigits})
      all.push_back({.multiplier = to_digits(slope, digits), .reciprocal_std = reciprocal});
  }
  return all;
}

bool take_preset_conversion(std::span<const std::vector<ValuePair>> channels, ImageSettings& settings) {
  for (const auto& [name, preset] : all_image_presets()) {
    copy_conversion(preset, settings);
    bool fits = true;
    for (int channel = 0; channel < std::ssize(channels); ++channel)
      fits = fits && reproduces(channels[channel], settings, channel);
    if (fits) return true;
  }
  return false;
}

void fit_constants(std::span<const std::vector<ValuePair>> channels, ImageSettings& settings) {
  std::vector<Line> lines;
  copy_conversion({.divisor = 255}, settings);
  for (const std::vector<ValuePair>& pairs : channels) {
    Line& line = lines.emplace_back(least_squares(pairs));
    if (settings.dtype != DType::f32) line = line_through_intervals(pairs, settings.dtype, line);
    const double fitted_std = 1 / (255 * line.slope);
    if (!std::isnormal(static_cast<float>(fitted_std)) ||
        !std::isfinite(static_cast<float>(line.offset * fitted_std)))
      return;
    settings.std[lines.size() - 1] = to_digits(fitted_std, 4);
    settings.mean[lines.size() - 1] =
        static_cast<float>(std::round(-line.offset * fitted_std * 1e4) / 1e4) + 0.0F;
  }
  int least = INT32_MAX;
  for (ImageSettings trial : scalings(lines.front().slope)) {
    trial.dtype = settings.dtype;
    std::optional<int> cost = 0;
    for (int channel = 0; cost && channel < std::ssize(channels); ++channel) {
      const std::optional<int> more = fit_channel(channels[channel], lines[channel], channel, trial);
      cost = more ? std::optional(*cost + *more) : std::nullopt;
    }
    if (cost.value_or(INT32_MAX) >= least) continue;
    least = *cost;
    copy_conversion(trial, settings);
  }
}

}  // namespace

void fit_conversion(std::span<const std::vector<ValuePair>> channels, ImageSettings& settings) {
  if (!take_preset_conversion(channels, settings)) fit_constants(channels, settings);
  if (channels.size() != 1) return;
  settings.mean.fill(settings.mean[0]);
  settings.std.fill(settings.std[0]);
}

}  // namespace tensorprep
