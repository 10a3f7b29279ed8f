#include "tests/support/plain_image.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/float_bits.hpp"

namespace tensorprep::test {
namespace {

/// One channel. Levels are held as floats, which lose nothing of them.
struct Plane {
  Size size;
  std::vector<float> values;

  template <class Value>
  Plane(Size plane_size, const Value& value) : size(plane_size) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) values.push_back(static_cast<float>(value(x, y)));
    }
  }

  [[nodiscard]] float at(int x, int y) const {
    return values[std::clamp(y, 0, size.height - 1) * size.width + std::clamp(x, 0, size.width - 1)];
  }
  [[nodiscard]] int level(int x, int y) const { return static_cast<int>(at(x, y)); }
  [[nodiscard]] Plane transposed() const {
    return {{size.height, size.width}, [&](int x, int y) { return at(y, x); }};
  }
};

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

double pillow_kernel(double x, bool cubic) {
  constexpr double kA = -0.5;
  if (!cubic) return std::max(1 - x, 0.0);
  if (x < 1) return ((kA + 2) * x - (kA + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * kA : 0;
}

Plane pillow_across(const Plane& from, int width, bool cubic) {
  if (width == from.size.width) return from;
  const double scale = static_cast<double>(from.size.width) / width;
  const double spread = std::max(scale, 1.0);
  return {{width, from.size.height}, [&](int x, int y) {
            const double centre = (x + 0.5) * scale;
            const double support = (cubic ? 2 : 1) * spread;
            const int first = std::max(0, static_cast<int>(std::trunc(centre - support + 0.5)));
            const int end = std::min(from.size.width, static_cast<int>(std::trunc(centre + support + 0.5)));
            const auto weight = [&](int tap) {
              return pillow_kernel(std::abs((tap - centre + 0.5) * (1 / spread)), cubic);
            };
            double total = 0;
            for (int tap = first; tap < end; ++tap) total += weight(tap);
            std::int64_t sum = 1 << 21;
            for (int tap = first; tap < end; ++tap)
              sum += std::llround(weight(tap) / total * (1 << 22)) * from.level(tap, y);
            return std::clamp<std::int64_t>(sum >> 22, 0, 255);
          }};
}

Plane pillow(const Plane& from, Size to, bool cubic, int version) {
  const auto down = [&](const Plane& plane) {
    return pillow_across(plane.transposed(), to.height, cubic).transposed();
  };
  const bool down_first = to.height < from.size.height &&
                          (version == 12 ? from.size.height > 100 * from.size.width
                                         : from.size.height - to.height > 2 * (from.size.width - to.width));
  return down_first ? pillow_across(down(from), to.width, cubic) : down(pillow_across(from, to.width, cubic));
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

Plane resized(const Plane& from, Size to, const ImageSettings& settings) {
  if (settings.filter == Filter::affine) return affine(from, to, settings);
  if (to == from.size) return from;
  if (settings.filter == Filter::cv_linear) return opencv_linear(from, to, false);
  if (settings.filter == Filter::cv_area) return opencv_area(from, to);
  if (settings.filter != Filter::cv_nearest)
    return pillow(from, to, settings.filter == Filter::pil_bicubic, settings.pillow);
  return {to, [&](int x, int y) {
            return from.at(static_cast<int>(x * step_of(from.size.width, to.width)),
                           static_cast<int>(y * step_of(from.size.height, to.height)));
          }};
}

/// `colour` is 0 for red, 1 for green, 2 for blue.
Plane colour_plane(const ImageView& image, int colour) {
  using enum PixelFormat;
  const PixelFormat format = image.format;
  const bool real = format == gray_f32 || format == rgb_f32 || format == bgr_f32;
  const std::size_t colour_samples = format == rgba || format == bgra ? 4 : 3;
  const std::size_t samples = format == gray || format == gray_f32 ? 1 : colour_samples;
  const std::size_t sample =
      (format == bgr || format == bgra || format == bgr_f32 ? 2 - colour : colour) % samples;
  const std::size_t pitch = image.pitch != 0 ? image.pitch : image.size.width * samples * (real ? 4 : 1);
  return {image.size, [&](int x, int y) {
            const std::uint8_t* row = static_cast<const std::uint8_t*>(image.data) + y * pitch;
            return real ? reinterpret_cast<const float*>(row)[x * samples + sample]
                        : static_cast<float>(row[x * samples + sample]);
          }};
}

Plane source_plane(const ImageView& image, const ImageSettings& settings, int channel) {
  if (settings.channels != Channels::gray || image.format == PixelFormat::gray_f32) {
    return colour_plane(image, settings.channels == Channels::bgr ? 2 - channel : channel);
  }
  const std::array planes{colour_plane(image, 0), colour_plane(image, 1), colour_plane(image, 2)};
  return {image.size, [&](int x, int y) {
            const auto sum = [&](int red, int green, int blue) {
              return planes[0].level(x, y) * red + planes[1].level(x, y) * green +
                     planes[2].level(x, y) * blue;
            };
            return settings.loader == Loader::opencv ? (sum(9798, 19235, 3735) + 16384) >> 15
                                                     : (sum(19595, 38470, 7471) + 32768) >> 16;
          }};
}

float converted(float value, const ImageSettings& settings, int channel) {
  if (settings.dtype == DType::u8) return value;
  const float centred = (settings.multiplier ? value * *settings.multiplier : value / settings.divisor) -
                        settings.mean[channel];
  return settings.reciprocal_std ? centred * (1 / settings.std[channel]) : centred / settings.std[channel];
}

}  // namespace

std::vector<std::uint8_t> plain_preprocess(const ImageView& image, const ImageSettings& settings,
                                           const Placement& placement) {
  const std::size_t channels = settings.channels == Channels::gray ? 1 : 3;
  const std::size_t pixels = static_cast<std::size_t>(placement.canvas.width) * placement.canvas.height;
  const std::size_t width = size_of(settings.dtype);
  std::vector<std::uint8_t> tensor(pixels * channels * width);
  for (int channel = 0; channel < static_cast<int>(channels); ++channel) {
    const Plane picture = resized(source_plane(image, settings, channel), placement.resized, settings);
    const float pad = settings.pad_after_normalize
                          ? settings.pad_value[channel]
                          : converted(settings.pad_value[channel], settings, channel);
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      const int x = static_cast<int>(pixel % placement.canvas.width) - placement.left;
      const int y = static_cast<int>(pixel / placement.canvas.width) - placement.top;
      const bool inside = x >= 0 && y >= 0 && x < picture.size.width && y < picture.size.height;
      const std::uint32_t bits =
          encode(inside ? converted(picture.at(x, y), settings, channel) : pad, settings.dtype);
      std::memcpy(
          &tensor[(settings.layout == Layout::nchw ? channel * pixels + pixel : pixel * channels + channel) *
                  width],
          &bits, width);
    }
  }
  return tensor;
}

}  // namespace tensorprep::test
