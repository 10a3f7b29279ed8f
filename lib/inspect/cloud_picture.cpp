#include "lib/inspect/cloud_picture.hpp"

#include <cmath>

#include "kernels/voxel/cell.hpp"
#include "lib/inspect/drawing.hpp"
#include "lib/sources/file_part.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr int kCloudPixels = 1024;
constexpr int kShortestSide = 384;
constexpr int kMargin = 16;
constexpr int kScaleHeight = 32;

class Points {
 public:
  Points(std::span<const float> values, std::size_t width) : values_(values), width_(width) {}

  /// Calls `visit` with every point whose coordinates are finite.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t at = 0; at < values_.size(); at += width_) {
      const float* const point = &values_[at];
      if (has_finite_position(point)) visit(point);
    }
  }

  /// The range of an axis without this share of the points at either end, judged by a sample.
  [[nodiscard]] ValueRange middle(std::size_t axis, double share) const {
    constexpr std::size_t kSampledPoints = 1 << 16;
    const std::size_t step = (values_.size() / width_ / kSampledPoints) | 1;
    std::vector<float> sample;
    std::size_t seen = 0;
    for_each([&](const float* point) {
      if (seen++ % step == 0) sample.push_back(point[axis]);
    });
    require(!sample.empty(), "it has no points to draw");
    std::ranges::sort(sample);
    const auto left_out = static_cast<std::size_t>(share * static_cast<double>(sample.size()));
    return {sample[left_out], sample[sample.size() - 1 - left_out]};
  }

 private:
  std::span<const float> values_;
  std::size_t width_;
};

/// Survey coordinates are too large for f32, so such a cloud is read again, relative to its middle. Its least
/// coordinates would not do, since one stray point can set them.
Bytes read_near_zero(const std::string& path, CloudReading reading, Warnings& warnings) {
  const FilePart file(path);
  Bytes values = read_cloud(file, path, reading, warnings).values;
  const Points points(values.as<const float>(), reading.fields.size());
  const ValueRange x = points.middle(0, 0.25);
  const ValueRange y = points.middle(1, 0.25);
  constexpr double kFarInSizes = 1 << 10;  // From here on, the steps of f32 come near a pixel.
  if (std::max(std::abs(x.min), std::abs(y.min)) <= kFarInSizes * std::max(x.max - x.min, y.max - y.min))
    return values;
  reading.origin = {x.min, y.min, 0};
  Warnings told_already;
  return read_cloud(file, path, reading, told_already).values;
}

/// The ranges of x and y. A few stray points far away would shrink all others to a dot, so they are left out.
std::array<ValueRange, 2> area_to_draw(const Points& points, Warnings& warnings) {
  const std::array bulk{points.middle(0, 0.002), points.middle(1, 0.002)};
  const double reach = std::max(bulk[0].max - bulk[0].min, bulk[1].max - bulk[1].min);
  std::array<ValueRange, 2> area;
  std::size_t strays = 0;
  points.for_each([&](const float* point) {
    const auto is_near = [&](std::size_t axis) {
      return point[axis] >= bulk[axis].min - reach && point[axis] <= bulk[axis].max + reach;
    };
    if (reach == 0 || (is_near(0) && is_near(1))) {
      area[0].include(point[0]);
      area[1].include(point[1]);
    } else {
      ++strays;
    }
  });
  if (strays != 0) hint(warnings, "the picture leaves out {} far from the rest", counted(strays, "point"));
  return area;
}

/// From blue through green to yellow and red.
Colour height_colour(double share) {
  constexpr std::array<Colour, 4> kStops{{{50, 110, 255}, {40, 210, 150}, {250, 235, 60}, {255, 90, 60}}};
  const double place = std::clamp(share, 0.0, 1.0) * (kStops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), kStops.size() - 2);
  Colour colour;
  for (std::size_t channel = 0; channel < 3; ++channel) {
    colour[channel] = static_cast<std::uint8_t>(
        std::lerp(kStops[below][channel], kStops[below + 1][channel], place - static_cast<double>(below)));
  }
  return colour;
}

/// The bar is the longest that fits of 1, 2 or 5 times a power of ten.
void draw_scale(const Picture& picture, double pixels_per_metre) {
  constexpr double kMaxPixels = 200;
  const double max_metres = kMaxPixels / pixels_per_metre;
  const int exponent = static_cast<int>(std::floor(std::log10(max_metres)));
  const double power = std::pow(10, exponent);
  double metres = power;
  for (const double longer : {2 * power, 5 * power}) metres = longer <= max_metres ? longer : metres;
  const auto length = static_cast<int>(std::lround(metres * pixels_per_metre));
  const int top = picture.size.height - kScaleHeight;
  fill(picture, {kMargin, top + 6, length, 3}, kWhite);
  for (const int left : {kMargin, kMargin + length - 2}) fill(picture, {left, top, 2, 15}, kWhite);
  draw_text(picture, kMargin + length + 12, top, fmt::format("{:.{}f} m", metres, std::max(-exponent, 0)), 3,
            kWhite);
}

}  // namespace

Picture draw_cloud(const std::string& path, const CloudReading& reading, Warnings& warnings) {
  const Bytes values = read_near_zero(path, reading, warnings);
  const Points points(values.as<const float>(), reading.fields.size());
  const std::array area = area_to_draw(points, warnings);
  const double width = area[0].max - area[0].min;
  const double height = area[1].max - area[1].min;
  const double pixels_per_metre = kCloudPixels / (width + height > 0 ? std::max(width, height) : 1);
  const Size size{
      std::max(static_cast<int>(std::lround(width * pixels_per_metre)), kShortestSide) + 2 * kMargin,
      static_cast<int>(std::lround(height * pixels_per_metre)) + 2 * kMargin + kScaleHeight};

  std::vector<float> highest(static_cast<std::size_t>(size.width) * size.height, -INFINITY);
  points.for_each([&](const float* point) {
    if (point[0] < area[0].min || point[0] > area[0].max || point[1] < area[1].min || point[1] > area[1].max)
      return;
    const auto column = kMargin + static_cast<std::size_t>((point[0] - area[0].min) * pixels_per_metre);
    const auto row = kMargin + static_cast<std::size_t>((area[1].max - point[1]) * pixels_per_metre);
    float& top = highest[row * size.width + column];
    top = std::max(top, point[2]);
  });

  const Picture picture = blank_picture(size, {});
  const ValueRange heights = points.middle(2, 0.02);
  constexpr std::size_t kFewPoints = 10000;  // Single pixels would be hard to see.
  const int dot = values.size() / sizeof(float) / reading.fields.size() < kFewPoints ? 3 : 1;
  for (std::size_t at = 0; at < highest.size(); ++at) {
    if (std::isinf(highest[at])) continue;
    const double share =
        heights.max > heights.min ? (highest[at] - heights.min) / (heights.max - heights.min) : 0;
    fill(picture,
         {static_cast<int>(at % size.width) - dot / 2, static_cast<int>(at / size.width) - dot / 2, dot, dot},
         height_colour(share));
  }
  draw_scale(picture, pixels_per_metre);
  return picture;
}

}  // namespace tensorprep
