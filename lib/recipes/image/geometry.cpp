// Sizes and offsets, with each reference's own order of operations and rounding.

#include "lib/recipes/image/geometry.hpp"

#include <algorithm>
#include <cmath>

#include "lib/common/require.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {
namespace {

constexpr double kMaxResizedSide = 1 << 29;

int round_side(double side, Rounding rounding) {
  require(side < kMaxResizedSide, "a side would be {:.0f} pixels long", side);
  double rounded = std::nearbyint(side);
  if (rounding == Rounding::half_up) rounded = std::floor(side + 0.5);
  if (rounding == Rounding::down || rounding == Rounding::toward_zero) rounded = std::floor(side);
  if (rounding == Rounding::up) rounded = std::ceil(side);
  return std::max(1, static_cast<int>(rounded));
}

template <class Real>
Real fitting_ratio(const ImageSettings& settings, Size source, Size canvas) {
  const Real ratio = std::min(static_cast<Real>(canvas.width) / static_cast<Real>(source.width),
                              static_cast<Real>(canvas.height) / static_cast<Real>(source.height));
  return settings.upscale ? ratio : std::min<Real>(ratio, 1);
}

template <class Real>
Size fit_into(const ImageSettings& settings, Size source, Size canvas) {
  const Real ratio = fitting_ratio<Real>(settings, source, canvas);
  const auto side = [&](int length, int max) {
    return std::min(round_side(static_cast<Real>(length) * ratio, settings.resize_rounding), max);
  };
  return {side(source.width, canvas.width), side(source.height, canvas.height)};
}

/// Takes and returns {short, long}.
Size resize_by_short_side(const ImageSettings& settings, Size source) {
  const double short_side = source.width;
  const double long_side = source.height;
  const bool capped =
      settings.max_side != 0 && long_side / short_side * settings.short_side > settings.max_side;
  if (settings.resize_rounding == Rounding::down) {
    // torchvision and Hugging Face: the short side first, and the long one from it.
    const double exact = capped ? settings.max_side * short_side / long_side : settings.short_side;
    const int rounded = round_side(exact, Rounding::even);
    if (rounded == source.width && exact > 0.5) return source;
    return {rounded, round_side(exact * long_side / short_side, Rounding::down)};
  }
  const double ratio = capped ? settings.max_side / long_side : settings.short_side / short_side;
  const auto side = [&](double length) { return round_side(length * ratio, settings.resize_rounding); };
  return capped ? Size{side(short_side), round_side(settings.max_side, Rounding::down)}
                : Size{round_side(settings.short_side, Rounding::down), side(long_side)};
}

struct Span {
  int canvas;
  int offset;
};

Span pad_axis(const ImageSettings& settings, int resized, int canvas) {
  const int stride = settings.stride;
  int padding = canvas - resized;
  if (stride != 0) padding = settings.size ? padding % stride : (stride - resized % stride) % stride;
  return {round_side(static_cast<double>(resized) + padding, Rounding::down),
          settings.align == Alignment::center ? padding / 2 : 0};
}

/// A crop larger than the picture pads it: the odd pixel goes before under `down`, and otherwise after.
Span crop_axis(const ImageSettings& settings, int resized, int crop) {
  const double half = (static_cast<double>(resized) - crop) / 2;
  if (settings.crop_rounding == Rounding::toward_zero) return {crop, -static_cast<int>(half)};
  const double even = half < 0 ? std::ceil(half) : std::nearbyint(half);
  return {crop, -static_cast<int>(settings.crop_rounding == Rounding::down ? std::floor(half) : even)};
}

}  // namespace

Size resized_size(const ImageSettings& settings, Size source) {
  if (settings.short_side != 0) {
    const auto upright = [&](Size size) {
      return source.width <= source.height ? size : Size{size.height, size.width};
    };
    const Size resized = upright(resize_by_short_side(settings, upright(source)));
    return !settings.upscale && pixel_count(resized) > pixel_count(source) ? source : resized;
  }
  if (!settings.size) return source;
  if (settings.framing == Framing::normalize) {
    return {round_side(settings.size->width, Rounding::down),
            round_side(settings.size->height, Rounding::down)};
  }
  return traits_of(settings.filter).is_warp ? fit_into<float>(settings, source, *settings.size)
                                            : fit_into<double>(settings, source, *settings.size);
}

std::pair<float, float> warp_scales(const ImageSettings& settings, Size source, Size resized) {
  if (settings.framing == Framing::letterbox && settings.size && resized == resized_size(settings, source)) {
    const auto ratio = fitting_ratio<float>(settings, source, *settings.size);
    return {ratio, ratio};
  }
  return {static_cast<float>(resized.width) / static_cast<float>(source.width),
          static_cast<float>(resized.height) / static_cast<float>(source.height)};
}

Placement place_image(const ImageSettings& settings, Size source) {
  validate(settings);
  return place_picture(settings, source, std::nullopt);
}

Placement place_picture(const ImageSettings& settings, Size source, std::optional<Size> given_size) {
  for (const Size size : {source, given_size.value_or(source)}) {
    require(size.width > 0 && size.height > 0 && pixel_count(size) <= kMaxImagePixels &&
                std::max(size.width, size.height) < kMaxResizedSide,
            "{}x{} is not a usable image size", size.width, size.height);
  }
  const Size resized = given_size ? *given_size : resized_size(settings, source);
  const bool pads = settings.framing == Framing::letterbox;
  const Size frame = (pads ? settings.size : settings.crop).value_or(resized);
  require(!pads || (resized.width <= frame.width && resized.height <= frame.height),
          "{}x{} does not fit the canvas of {}x{}", resized.width, resized.height, frame.width, frame.height);
  const auto frame_axis = pads ? pad_axis : crop_axis;
  const Span horizontal = frame_axis(settings, resized.width, frame.width);
  const Span vertical = frame_axis(settings, resized.height, frame.height);
  Placement placement{
      source, resized, {horizontal.canvas, vertical.canvas}, horizontal.offset, vertical.offset};
  require(pixel_count(placement.canvas) <= kMaxImagePixels, "a tensor of {}x{} pixels is too large",
          horizontal.canvas, vertical.canvas);

  std::array<double, 9>& matrix = placement.to_source;
  if (traits_of(settings.filter).is_warp) {
    const auto [scale_x, scale_y] = warp_scales(settings, source, resized);
    matrix = {1 / scale_x, 0,           static_cast<float>(-horizontal.offset) / scale_x,
              0,           1 / scale_y, static_cast<float>(-vertical.offset) / scale_y,
              0,           0,           1};
  } else {
    const double ratio_x = static_cast<double>(source.width) / resized.width;
    const double ratio_y = static_cast<double>(source.height) / resized.height;
    matrix = {ratio_x, 0, -horizontal.offset * ratio_x, 0, ratio_y, -vertical.offset * ratio_y, 0, 0, 1};
  }
  return placement;
}

std::array<std::int64_t, 4> tensor_shape(const ImageSettings& settings, Size canvas, std::size_t count) {
  const auto batch = static_cast<std::int64_t>(count);
  if (settings.layout == Layout::nhwc) return {batch, canvas.height, canvas.width, channel_count(settings)};
  return {batch, channel_count(settings), canvas.height, canvas.width};
}

}  // namespace tensorprep
