#include "lib/inspect/placement_judge.hpp"

#include <algorithm>
#include <cmath>

#include "lib/recipes/image/planner.hpp"

namespace tensorprep {

/// Means of a picture's brightness over any box.
class BoxMeans {
 public:
  explicit BoxMeans(const Picture& picture)
      : size_(picture.size), stride_(size_.width + 1), sums_(stride_ * (size_.height + 1)) {
    const std::size_t pixel_bytes = bytes_per_pixel(picture.format);
    const bool is_gray = picture.format == PixelFormat::gray || picture.format == PixelFormat::gray_f32;
    const Element element = is_float(picture.format) ? Element::f32 : Element::u8;
    // Green, which is in the middle whatever the channels' order.
    const std::uint8_t* next = picture.pixels.data() + (is_gray ? 0 : info_of(element).bytes);
    for (std::size_t y = 0; y < static_cast<std::size_t>(size_.height); ++y) {
      double row = 0;
      for (std::size_t x = 1; x < stride_; ++x, next += pixel_bytes)
        sums_[(y + 1) * stride_ + x] = sums_[y * stride_ + x] + (row += value_at(next, element));
    }
  }

  /// The box is at least a pixel wide, and its edges need not be those of pixels.
  [[nodiscard]] double around(double x, double y, double width, double height) const {
    const double left = std::max(x - std::max(width, 1.0) / 2, 0.0);
    const double right = std::min<double>(x + std::max(width, 1.0) / 2, size_.width);
    const double top = std::max(y - std::max(height, 1.0) / 2, 0.0);
    const double bottom = std::min<double>(y + std::max(height, 1.0) / 2, size_.height);
    return (sum_to(right, bottom) - sum_to(left, bottom) - sum_to(right, top) + sum_to(left, top)) /
           ((right - left) * (bottom - top));
  }

  [[nodiscard]] double at(int x, int y) const {
    const double* corner = &sums_[y * stride_ + x];
    return corner[stride_ + 1] - corner[stride_] - corner[1] + corner[0];
  }

 private:
  [[nodiscard]] double sum_to(double x, double y) const {
    const int column = std::min(static_cast<int>(x), size_.width - 1);
    const int row = std::min(static_cast<int>(y), size_.height - 1);
    const double* corner = &sums_[row * stride_ + column];
    const double upper = corner[0] + (corner[1] - corner[0]) * (x - column);
    const double lower = corner[stride_] + (corner[stride_ + 1] - corner[stride_]) * (x - column);
    return upper + (lower - upper) * (y - row);
  }

  Size size_;
  std::size_t stride_;
  std::vector<double> sums_;
};

PlacementJudge::PlacementJudge(const Reading& reading)
    : source(reading.picture.size),
      canvas(reading.target.axes.size),
      means_(std::make_shared<BoxMeans>(reading.picture)) {
  constexpr int kProbes = 768;
  const Planes& target = reading.target;
  for (int index = 0; index < kProbes; ++index) {
    // Steps of two irrational lengths spread evenly, and fall on no pattern of the picture.
    const auto x = static_cast<int>(std::fmod(0.5 + index * 0.7548776662466927, 1) * canvas.width);
    const auto y = static_cast<int>(std::fmod(0.5 + index * 0.5698402909980532, 1) * canvas.height);
    const float value = target.at(target.axes.channels / 2, x, y);
    if (!std::isfinite(value)) continue;
    probes_.push_back({x, y, value});
    all_.add(0, value);
  }
}

double PlacementJudge::misfit_of(const Placement& place) const {
  const double across = static_cast<double>(source.width) / place.resized.width;
  const double down = static_cast<double>(source.height) / place.resized.height;
  LineFit inside;
  LineFit nearest;  // `cv-nearest` looks at a pixel's corner, and the other nearest filters at its centre.
  LineFit centre;
  LineFit outside;
  for (const Probe& probe : probes_) {
    const int x = probe.x - place.left;
    const int y = probe.y - place.top;
    if (x < 0 || y < 0 || x >= place.resized.width || y >= place.resized.height) {
      outside.add(0, probe.value);
    } else {
      inside.add(means_->around((x + 0.5) * across, (y + 0.5) * down, across, down), probe.value);
      nearest.add(means_->at(static_cast<int>(x * across), static_cast<int>(y * down)), probe.value);
      centre.add(means_->at(static_cast<int>((x + 0.5) * across), static_cast<int>((y + 0.5) * down)),
                 probe.value);
    }
  }
  const double misfit =
      (std::min({inside.residual(), nearest.residual(), centre.residual()}) + outside.spread()) /
      all_.spread();
  return std::isfinite(misfit) ? misfit : 1;
}

}  // namespace tensorprep
