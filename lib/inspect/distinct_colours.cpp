#include "lib/inspect/distinct_colours.hpp"

#include <algorithm>
#include <cmath>

namespace tensorprep {
namespace {

using Oklab = std::array<double, 3>;

/// Distances in the Oklab space follow the differences that people see.
Oklab oklab_of(Colour colour) {
  const auto linear = [&](int channel) { return std::pow(colour[channel] / 255.0, 2.2); };
  const auto cone = [&](double red, double green, double blue) {
    return std::cbrt(red * linear(0) + green * linear(1) + blue * linear(2));
  };
  const double l = cone(0.4122, 0.5363, 0.0514);
  const double m = cone(0.2119, 0.6807, 0.1074);
  const double s = cone(0.0883, 0.2817, 0.6300);
  return {0.2105 * l + 0.7936 * m - 0.0041 * s, 1.9780 * l - 2.4286 * m + 0.4506 * s,
          0.0259 * l + 0.7828 * m - 0.8087 * s};
}

/// Lightness counts half, since the picture under a translucent colour changes it too.
double seen_distance(const Oklab& a, const Oklab& b) {
  return std::hypot((a[0] - b[0]) / 2, a[1] - b[1], a[2] - b[2]);
}

struct ColourChoice {
  Colour colour;
  Oklab seen;
  double distance = INFINITY;  ///< To the nearest colour that is taken.
};

/// Red comes first. Dark and grey colours are left out, since they would not show on a photograph.
std::vector<ColourChoice> bright_colours() {
  constexpr int kStep = 17;
  constexpr double kMinLightness = 0.52;
  constexpr int kMinChannelRange = 119;
  std::vector<ColourChoice> choices;
  for (int red = 255; red >= 0; red -= kStep) {
    for (int green = 0; green <= 255; green += kStep) {
      for (int blue = 0; blue <= 255; blue += kStep) {
        const auto [min, max] = std::minmax({red, green, blue});
        const Colour colour{static_cast<std::uint8_t>(red), static_cast<std::uint8_t>(green),
                            static_cast<std::uint8_t>(blue)};
        const Oklab seen = oklab_of(colour);
        if (seen[0] >= kMinLightness && max - min >= kMinChannelRange) choices.push_back({colour, seen});
      }
    }
  }
  return choices;
}

}  // namespace

std::vector<Colour> distinct_colours(std::size_t count) {
  constexpr std::size_t kPeriod = 256;
  std::vector<ColourChoice> choices = bright_colours();
  std::vector<Colour> colours;
  while (colours.size() < std::min(count, kPeriod)) {
    const ColourChoice taken = *std::ranges::max_element(choices, {}, &ColourChoice::distance);
    colours.push_back(taken.colour);
    for (ColourChoice& choice : choices)
      choice.distance = std::min(choice.distance, seen_distance(choice.seen, taken.seen));
  }
  while (colours.size() < count) colours.push_back(colours[colours.size() - kPeriod]);
  return colours;
}

}  // namespace tensorprep
