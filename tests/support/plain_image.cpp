#include "tests/support/plain_image.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/float_bits.hpp"
#include "tests/support/plain_resize.hpp"

namespace tensorprep::test {
namespace {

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
  if (settings.fused_rescale && !settings.multiplier) {
    const float deviation = settings.std[channel] * settings.divisor;
    value -= settings.mean[channel] * settings.divisor;
    return settings.reciprocal_std ? value * (1 / deviation) : value / deviation;
  }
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
    const Plane picture =
        resized(source_plane(image, settings, channel), placement.resized, settings, channel);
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
