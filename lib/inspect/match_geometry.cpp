#include <algorithm>
#include <cmath>
#include <set>

#include "lib/inspect/match.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/presets.hpp"

namespace tensorprep {
namespace {

constexpr int kProbes = 768;
constexpr int kLongestSearchedSide = 4096;
constexpr std::array kRoundings{Rounding::down, Rounding::even, Rounding::half_up, Rounding::up};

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

class Search {
 public:
  Search(const Picture& picture, const Planes& target)
      : means_(picture), source_(picture.size), canvas_(target.axes.size) {
    for (int index = 0; index < kProbes; ++index) {
      // Steps of two irrational lengths spread evenly, and fall on no pattern of the picture.
      const auto x = static_cast<int>(std::fmod(0.5 + index * 0.7548776662466927, 1) * canvas_.width);
      const auto y = static_cast<int>(std::fmod(0.5 + index * 0.5698402909980532, 1) * canvas_.height);
      const float value = target.at(target.axes.channels / 2, x, y);
      if (!std::isfinite(value)) continue;
      probes_.push_back({x, y, value});
      all_.add(0, value);
    }
  }

  /// Settings that place the picture as earlier ones did are passed over, so simpler ones must come first.
  void consider(const ImageSettings& settings) try {
    const Placement place = place_image(settings, source_);
    if (place.canvas != canvas_ || !seen_
                                        .insert({place.resized.width, place.resized.height, place.left,
                                                 place.top, settings.framing == Framing::letterbox ? 1 : 0})
                                        .second)
      return;
    found_.emplace_back(misfit_of(place), settings);
  } catch (const Error&) {
    return;  // They make a side too long.
  }

  void try_letterboxes() {
    const int longest = std::max(canvas_.width, canvas_.height);
    const int shortest = std::min(canvas_.width, canvas_.height);
    for (const int stride : {0, 32, 64, 16, 8, 128, 14, 28, 4, 2}) {
      ImageSettings settings{.framing = Framing::letterbox, .size = canvas_, .stride = stride};
      try_placings(settings);
      for (const int side : {longest, 640, 1280}) {
        settings.size = Size{side, side};
        try_placings(settings);
      }
      settings.size.reset();
      try_placings(settings);
      for (int less = 0; less <= stride && less < shortest; ++less) {
        settings.short_side = shortest - less;
        settings.max_side = 0;
        try_placings(settings);
      }
      for (int less = 0; less <= stride && less < longest; ++less) {
        settings.short_side = settings.max_side = longest - less;
        try_placings(settings);
      }
    }
  }

  void try_crops() {
    consider({});
    consider({.size = canvas_});
    for (const Rounding crop_rounding : {Rounding::even, Rounding::down})
      consider({.crop = canvas_, .crop_rounding = crop_rounding});
    const int longest = std::min(4 * std::max(canvas_.width, canvas_.height), kLongestSearchedSide);
    for (int side = std::max(std::min(canvas_.width, canvas_.height) / 2, 1); side <= longest; ++side) {
      for (const Rounding rounding : kRoundings)
        try_crop_roundings({.short_side = side, .resize_rounding = rounding});
      try_crop_roundings({.size = Size{side, side}});
    }
  }

  /// A stretch to any size before the crop: on a coarse grid, and then around the best of that.
  void try_stretched_crops() {
    constexpr int kSteps = 40;
    const Size step{std::max(canvas_.width / kSteps, 1), std::max(canvas_.height / kSteps, 1)};
    const auto try_around = [&](Size centre, Size stride, Size reach) {
      for (int y = -reach.height; y <= reach.height; ++y) {
        for (int x = -reach.width; x <= reach.width; ++x)
          try_crop_roundings({.size = Size{std::max(centre.width + x * stride.width, 1),
                                           std::max(centre.height + y * stride.height, 1)}});
      }
    };
    try_around({canvas_.width * 3 / 2, canvas_.height * 3 / 2}, step, {kSteps * 5 / 8, kSteps * 5 / 8});
    for (int round = 0; round < 2; ++round) {
      const ImageSettings& best = std::min_element(found_.begin(), found_.end(), by_misfit)->second;
      try_around(place_image(best, source_).resized, {1, 1},
                 {std::min(step.width + 2, 24), std::min(step.height + 2, 24)});
    }
  }

  std::vector<std::pair<double, ImageSettings>> ranked() && {
    std::stable_sort(found_.begin(), found_.end(), by_misfit);
    return std::move(found_);
  }

 private:
  struct Probe {
    int x;
    int y;
    float value;
  };

  static bool by_misfit(const std::pair<double, ImageSettings>& a,
                        const std::pair<double, ImageSettings>& b) {
    return a.first < b.first;
  }

  void try_placings(ImageSettings settings) {
    for (const bool upscale : {true, false}) {
      for (const Alignment align : {Alignment::center, Alignment::top_left}) {
        for (const Rounding rounding : kRoundings) {
          settings.upscale = upscale;
          settings.align = align;
          settings.resize_rounding = rounding;
          consider(settings);
        }
      }
    }
  }

  void try_crop_roundings(ImageSettings settings) {
    settings.crop = canvas_;
    for (const Rounding rounding : {Rounding::even, Rounding::down}) {
      settings.crop_rounding = rounding;
      consider(settings);
    }
  }

  /// The picture should explain what lies within it, and the rest should be flat. `cv-nearest` looks at a
  /// pixel's corner, where the other filters look around its centre.
  [[nodiscard]] double misfit_of(const Placement& place) const {
    const double across = static_cast<double>(source_.width) / place.resized.width;
    const double down = static_cast<double>(source_.height) / place.resized.height;
    LineFit inside;
    LineFit nearest;
    LineFit outside;
    for (const Probe& probe : probes_) {
      const int x = probe.x - place.left;
      const int y = probe.y - place.top;
      if (x < 0 || y < 0 || x >= place.resized.width || y >= place.resized.height) {
        outside.add(0, probe.value);
      } else {
        inside.add(means_.around((x + 0.5) * across, (y + 0.5) * down, across, down), probe.value);
        nearest.add(means_.at(static_cast<int>(x * across), static_cast<int>(y * down)), probe.value);
      }
    }
    const double misfit =
        (std::min(inside.residual(), nearest.residual()) + outside.spread()) / all_.spread();
    return std::isfinite(misfit) ? misfit : 1;
  }

  BoxMeans means_;
  Size source_;
  Size canvas_;
  std::vector<Probe> probes_;
  LineFit all_;
  std::set<std::array<int, 5>> seen_;
  std::vector<std::pair<double, ImageSettings>> found_;
};

}  // namespace

std::vector<std::pair<double, ImageSettings>> rank_geometries(const Picture& picture, const Planes& target) {
  Search search(picture, target);
  for (const auto& [name, preset] : all_image_presets()) search.consider(preset);
  search.try_letterboxes();
  search.try_crops();
  search.try_stretched_crops();
  return std::move(search).ranked();
}

}  // namespace tensorprep
