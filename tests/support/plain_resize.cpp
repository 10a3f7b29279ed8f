#include "tests/support/plain_resize.hpp"

#include <cmath>
#include <map>
#include <numbers>

namespace tensorprep::test {
namespace {

double step_of(int source, int resized) { return 1 / (static_cast<double>(resized) / source); }

std::pair<int, float> linear_position(int index, int source, int resized, bool as_area) {
  if (!as_area) {
    const auto position = static_cast<float>((index + 0.5) * step_of(source, resized) - 0.5);
    return {static_cast<int>(std::floor(position)), position - std::floor(position)};
  }
  const int left = static_cast<int>(std::floor(index * step_of(source, resized)));
  const auto share = static_cast<float>((index + 1) - (left + 1) * (static_cast<double>(resized) / source));
  return {left, share <= 0 ? 0 : share - std::floor(share)};
}

Plane opencv_linear(const Plane& from, Size to, bool as_area) {
  const auto weight = [](float share) { return static_cast<int>(std::nearbyint(share * 2048)); };
  return {to, [&](int x, int y) {
            auto [left, across] = linear_position(x, from.size.width, to.width, as_area);
            const auto [top, down] = linear_position(y, from.size.height, to.height, as_area);
            if (left < 0 || left >= from.size.width - 1) across = 0;
            const int upper =
                from.level(left, top) * weight(1 - across) + from.level(left + 1, top) * weight(across);
            const int lower = from.level(left, top + 1) * weight(1 - across) +
                              from.level(left + 1, top + 1) * weight(across);
            return (((weight(1 - down) * (upper >> 4)) >> 16) + ((weight(down) * (lower >> 4)) >> 16) + 2) >>
                   2;
          }};
}

/// The share of output cell `index` that each source pixel under it has.
std::vector<std::pair<int, float>> area_shares(int index, int source, int resized) {
  const double begin = index * step_of(source, resized);
  const double end = begin + step_of(source, resized);
  const double cell = std::min(step_of(source, resized), source - begin);
  std::vector<std::pair<int, float>> shares;
  for (int pixel = static_cast<int>(begin); pixel < source && pixel < end; ++pixel) {
    const double covered = std::min<double>(pixel + 1, end) - std::max<double>(pixel, begin);
    if (covered > 1e-3) shares.emplace_back(pixel, static_cast<float>(covered / cell));
  }
  return shares;
}

Plane opencv_area(const Plane& from, Size to) {
  if (to.width > from.size.width || to.height > from.size.height) return opencv_linear(from, to, true);
  const Size block{from.size.width / to.width, from.size.height / to.height};
  if (step_of(from.size.width, to.width) == block.width &&
      step_of(from.size.height, to.height) == block.height) {
    return {to, [&](int x, int y) {
              float sum = 0;
              for (int at = 0; at < block.width * block.height; ++at)
                sum += from.at(x * block.width + at % block.width, y * block.height + at / block.width);
              return block == Size{2, 2}
                         ? std::floor(sum / 4 + 0.5F)
                         : std::nearbyint(sum * (1 / static_cast<float>(block.width * block.height)));
            }};
  }
  return {to, [&](int x, int y) {
            float sum = 0;
            const auto columns = area_shares(x, from.size.width, to.width);
            for (const auto& [row, row_share] : area_shares(y, from.size.height, to.height)) {
              float row_sum = 0;
              for (const auto& [column, share] : columns) row_sum += from.at(column, row) * share;
              sum += row_sum * row_share;
            }
            return std::nearbyint(sum);
          }};
}

/// The three kernels have the radii 1, 2 and 3.
enum Kernel { kTriangle = 1, kCubic, kLanczos };

double kernel_at(double x, Kernel kernel) {
  constexpr double kA = -0.5;
  const auto sinc = [](double t) {
    return t == 0 ? 1 : std::sin(t * std::numbers::pi) / (t * std::numbers::pi);
  };
  if (x >= static_cast<int>(kernel)) return 0;
  if (kernel == kTriangle) return 1 - x;
  if (kernel == kLanczos) return sinc(x) * sinc(x / 3);
  return x < 1 ? ((kA + 2) * x - (kA + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * kA;
}

/// The weights of the source pixels under one output pixel, by their indices.
template <class Real>
std::map<int, Real> antialiased_window(int index, int source, int resized, Kernel kernel) {
  if (source == resized) return {{index, 1}};
  const Real scale = static_cast<Real>(source) / static_cast<Real>(resized);
  const Real spread = std::max<Real>(scale, 1);
  const Real support = static_cast<Real>(kernel) * spread;
  const auto centre = static_cast<Real>((index + 0.5) * scale);
  std::map<int, Real> weights;
  Real total = 0;
  for (int tap = std::max(0, static_cast<int>(std::trunc(centre - support + 0.5)));
       tap < std::min(source, static_cast<int>(std::trunc(centre + support + 0.5))); ++tap) {
    const auto distance = static_cast<Real>((static_cast<Real>(tap) - centre + 0.5) * (1 / spread));
    total += weights[tap] = static_cast<Real>(kernel_at(std::abs(distance), kernel));
  }
  for (auto& [tap, weight] : weights) weight /= total;
  return weights;
}

Plane levels_across(const Plane& from, int width, Kernel kernel, bool as_torch) {
  std::vector<std::map<int, double>> windows;
  double largest = 0;
  for (int x = 0; x < width; ++x) {
    for (const auto& [tap, weight] :
         windows.emplace_back(antialiased_window<double>(x, from.size.width, width, kernel)))
      largest = std::max(largest, weight);
  }
  int bits = 22;
  while (as_torch && std::lround(std::ldexp(largest, bits)) >= 1 << 15) --bits;
  return {{width, from.size.height}, [&](int x, int y) {
            std::int64_t sum = 1 << (bits - 1);
            for (const auto& [tap, weight] : windows[x])
              sum += std::llround(std::ldexp(weight, bits)) * from.level(tap, y);
            return std::clamp<std::int64_t>(sum >> bits, 0, 255);
          }};
}

template <class Across>
Plane across_then_down(const Plane& from, Size to, const Across& across) {
  return across(across(from, to.width).transposed(), to.height).transposed();
}

Plane pillow(const Plane& from, Size to, Kernel kernel, int version) {
  const auto across = [&](const Plane& plane, int width) {
    return levels_across(plane, width, kernel, false);
  };
  const bool down_first = to.height < from.size.height &&
                          (version == 12 ? from.size.height > 100 * from.size.width
                                         : from.size.height - to.height > 2 * (from.size.width - to.width));
  return down_first ? across_then_down(from.transposed(), {to.height, to.width}, across).transposed()
                    : across_then_down(from, to, across);
}

Plane torch(const Plane& from, Size to, Kernel kernel) {
  return across_then_down(
      from, to, [&](const Plane& plane, int width) { return levels_across(plane, width, kernel, true); });
}

std::array<float, 4> keys_weights(float t) {
  constexpr float kA = -0.75F;
  const float first = ((kA * (t + 1) - 5 * kA) * (t + 1) + 8 * kA) * (t + 1) - 4 * kA;
  const float second = ((kA + 2) * t - (kA + 3)) * t * t + 1;
  const float third = ((kA + 2) * (1 - t) - (kA + 3)) * (1 - t) * (1 - t) + 1;
  return {first, second, third, 1 - first - second - third};
}

std::map<int, float> sharp_window(int index, int source, int resized, Kernel kernel) {
  float position = std::fma(static_cast<float>(source) / static_cast<float>(resized),
                            static_cast<float>(index) + 0.5F, -0.5F);
  if (kernel == kTriangle) position = std::max(position, 0.0F);
  const float share = position - std::floor(position);
  const std::array<float, 4> taps =
      kernel == kCubic ? keys_weights(share) : std::array<float, 4>{0, 1 - share, share, 0};
  std::map<int, float> weights;
  for (int tap = 0; tap < 4; ++tap)
    weights[std::clamp(static_cast<int>(std::floor(position)) - 1 + tap, 0, source - 1)] += taps[tap];
  return weights;
}

Plane torch_floats(const Plane& from, Size to, Kernel kernel, bool antialias) {
  return across_then_down(from, to, [&](const Plane& plane, int width) {
    std::vector<std::map<int, float>> windows;
    windows.reserve(width);
    for (int x = 0; x < width; ++x)
      windows.push_back(
          (antialias ? antialiased_window<float> : sharp_window)(x, plane.size.width, width, kernel));
    return Plane({width, plane.size.height}, [&](int x, int y) {
      float sum = 0;
      for (const auto& [tap, weight] : windows[x]) sum += plane.at(tap, y) * weight;
      return sum;
    });
  });
}

/// `sample` is the plane's place among the `samples` of one of OpenCV's pixels.
Plane opencv_cubic(const Plane& from, Size to, int sample, int samples) {
  const auto weight = [](float share, int tap) {
    return static_cast<int>(std::nearbyint(keys_weights(share)[tap] * 2048));
  };
  return {to, [&](int x, int y) {
            const auto [left, across] = linear_position(x, from.size.width, to.width, false);
            const auto [top, down] = linear_position(y, from.size.height, to.height, false);
            float real = 0;
            std::int64_t whole = 1 << 21;
            for (int row = 3; row >= 0; --row) {
              int sum = 0;
              for (int tap = 0; tap < 4; ++tap)
                sum += weight(across, tap) * from.level(left - 1 + tap, top - 1 + row);
              real += static_cast<float>(sum) * std::ldexp(static_cast<float>(weight(down, row)), -22);
              whole += std::int64_t{sum} * weight(down, row);
            }
            const bool is_left_over = x * samples + sample >= to.width * samples / 8 * 8;
            return std::clamp<std::int64_t>(is_left_over ? whole >> 22 : std::lrint(real), 0, 255);
          }};
}

int nearest_index(Filter filter, int index, int source, int resized) {
  if (filter == Filter::cv_nearest) return static_cast<int>(index * step_of(source, resized));
  if (filter == Filter::torch_nearest)
    return static_cast<int>((static_cast<float>(index) + 0.5F) *
                            (static_cast<float>(source) / static_cast<float>(resized)));
  const double step = static_cast<double>(source) / resized;
  double position = step / 2;
  for (int passed = 0; passed < index; ++passed) position += step;
  return static_cast<int>(position);
}

Plane affine(const Plane& from, Size to, const ImageSettings& settings) {
  const auto ratio = [](int length, int source) {
    return static_cast<float>(length) / static_cast<float>(source);
  };
  std::array scale{ratio(to.width, from.size.width), ratio(to.height, from.size.height)};
  if (settings.framing == Framing::letterbox && settings.size) {
    scale.fill(std::min({ratio(settings.size->width, from.size.width),
                         ratio(settings.size->height, from.size.height), settings.upscale ? INFINITY : 1}));
  }
  const auto mix = [](float a, float b, float position) {
    return a + (b - a) * (position - std::floor(position));
  };
  return {to, [&](int x, int y) {
            const float across = static_cast<float>(x) / scale[0];
            const float down = static_cast<float>(y) / scale[1];
            const auto row = [&](int top) {
              return mix(from.at(static_cast<int>(across), top), from.at(static_cast<int>(across) + 1, top),
                         across);
            };
            return mix(row(static_cast<int>(down)), row(static_cast<int>(down) + 1), down);
          }};
}

}  // namespace

Plane resized(const Plane& from, Size to, const ImageSettings& settings, int channel) {
  if (to == from.size && settings.filter != Filter::affine) return from;
  const bool is_as_loaded = (settings.channels == Channels::bgr) == (settings.loader == Loader::opencv);
  switch (settings.filter) {
    case Filter::affine: return affine(from, to, settings);
    case Filter::cv_linear: return opencv_linear(from, to, false);
    case Filter::cv_area: return opencv_area(from, to);
    case Filter::cv_cubic:
      return settings.channels == Channels::gray
                 ? opencv_cubic(from, to, 0, 1)
                 : opencv_cubic(from, to, is_as_loaded ? channel : 2 - channel, 3);
    case Filter::pil_bilinear: return pillow(from, to, kTriangle, settings.pillow);
    case Filter::pil_bicubic: return pillow(from, to, kCubic, settings.pillow);
    case Filter::pil_lanczos: return pillow(from, to, kLanczos, settings.pillow);
    case Filter::torch_bilinear: return torch(from, to, kTriangle);
    case Filter::torch_bicubic: return torch(from, to, kCubic);
    case Filter::torch_float_bilinear: return torch_floats(from, to, kTriangle, settings.antialias);
    case Filter::torch_float_bicubic: return torch_floats(from, to, kCubic, settings.antialias);
    case Filter::cv_nearest:
    case Filter::pil_nearest:
    case Filter::torch_nearest: break;
  }
  return {to, [&](int x, int y) {
            return from.at(nearest_index(settings.filter, x, from.size.width, to.width),
                           nearest_index(settings.filter, y, from.size.height, to.height));
          }};
}

}  // namespace tensorprep::test
