#include "lib/recipes/image/settings.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "lib/common/require.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/geometry.hpp"

namespace tensorprep {
namespace {

void validate_geometry(const ImageSettings& settings) {
  for (const std::optional<Size>& size : {settings.size, settings.crop}) {
    require<SettingError>(!size || (size->width > 0 && size->height > 0),
                          "size and crop must be at least 1x1");
  }
  require<SettingError>(settings.short_side >= 0 && settings.max_side >= 0 && settings.stride >= 0,
                        "short-side, max-side and stride must not be negative");
  require<SettingError>(!settings.size || settings.short_side == 0, "size and short-side exclude each other");
  require<SettingError>(settings.pillow == 12 || settings.pillow == 13, "pillow must be 12 or 13");
  require<SettingError>(settings.max_side == 0 || settings.short_side != 0, "max-side needs short-side");
  require<SettingError>(settings.crop_rounding != Rounding::half_up && settings.crop_rounding != Rounding::up,
                        "crop-rounding must be even, down or toward-zero");
  if (settings.framing == Framing::letterbox) {
    require<SettingError>(!settings.crop, "letterbox does not crop");
  } else {
    require<SettingError>(!traits_of(settings.filter).is_warp || !settings.crop,
                          "the {} filter does not crop", traits_of(settings.filter).name);
    require<SettingError>(settings.stride == 0 && settings.upscale && !settings.pad_to_largest,
                          "stride, no-upscale and pad-to-largest are for letterbox only");
  }
}

void validate_values(const ImageSettings& settings) {
  require<SettingError>(traits_of(settings.filter).gives_levels() || settings.dtype != DType::u8,
                        "the {} filter never rounds to 8 bits, so it has no u8 output",
                        traits_of(settings.filter).name);
  require<SettingError>(std::isfinite(settings.divisor) && settings.divisor != 0,
                        "divisor must be finite and not 0");
  require<SettingError>(std::isfinite(settings.multiplier.value_or(1)), "multiplier must be finite");
  const bool pad_is_level = !settings.pad_after_normalize || settings.dtype == DType::u8;
  for (int channel = 0; channel < channel_count(settings); ++channel) {
    require<SettingError>(std::isfinite(settings.mean[channel]), "mean must be finite");
    require<SettingError>(std::isfinite(settings.std[channel]) && settings.std[channel] != 0,
                          "std must be finite and not 0");
    const float pad = settings.pad_value[channel];
    require<SettingError>(!pad_is_level || (pad >= 0 && pad <= 255 && pad == std::floor(pad)),
                          "pad-value must be a whole number from 0 to 255, not {}", pad);
  }
}

/// A level times the leading 16 bits of the scale is exact, so adding the rest rounds almost as a division
/// does.
std::array<float, 2> split_scale_of(const Encoding& encoding) {
  const Conversion& conversion = encoding.conversion;
  const double scale = conversion.multiply_by_scale ? conversion.scale : 1.0 / conversion.scale;
  const float leading = float_from(bits_of(static_cast<float>(scale)) & ~0xffU);
  const auto rest = static_cast<float>(scale - leading);
  bool equal = encoding.dtype == DType::f32;
  for (int channel = 0; channel < encoding.channels && equal; ++channel) {
    for (int level = 0; level < 256; ++level) {
      const auto real = static_cast<float>(level);
      equal &= bits_of(real * leading + real * rest) == encoding.levels[channel][level];
    }
  }
  return equal ? std::array{leading, rest} : std::array{0.0F, 0.0F};
}

}  // namespace

void validate(const ImageSettings& settings) {
  validate_geometry(settings);
  validate_values(settings);
}

Size checked_canvas(const TensorView& out, const ImageSettings& settings, std::size_t count) {
  const int height_axis = settings.layout == Layout::nhwc ? 1 : 2;
  const std::int64_t height = out.shape[height_axis];
  const std::int64_t width = out.shape[height_axis + 1];
  require<SettingError>(width > 0 && height > 0 && width <= kMaxImagePixels / height,
                        "the tensor's shape {} is out of range", out.shape);
  const Size canvas{static_cast<int>(width), static_cast<int>(height)};
  require<SettingError>(
      out.shape == tensor_shape(settings, canvas, count),
      "the tensor's shape is {}, which is not {} images of {} channels in the settings' layout", out.shape,
      count, channel_count(settings));
  require<SettingError>(out.dtype == settings.dtype, "the tensor's dtype is not the settings' dtype");
  const std::size_t bytes = pixel_count(canvas) * channel_count(settings) * size_of(out.dtype);
  require<SettingError>(out.bytes / bytes >= count, "the tensor needs {} bytes and has {}", bytes * count,
                        out.bytes);
  require<SettingError>(count == 0 || (out.data != nullptr && is_aligned(out.data, size_of(out.dtype))),
                        "the tensor's data is null or not aligned");
  return canvas;
}

Conversion conversion_of(const ImageSettings& settings) {
  if (settings.dtype == DType::u8) return {};
  Conversion conversion{settings.multiplier.value_or(settings.divisor), settings.mean, settings.std,
                        settings.multiplier.has_value(), settings.reciprocal_std};
  if (settings.fused_rescale && !settings.multiplier) {
    conversion.scale = 1;
    for (float& mean : conversion.mean) mean *= settings.divisor;
    for (float& std_dev : conversion.std_dev) std_dev *= settings.divisor;
  }
  for (float& std_dev : conversion.std_dev) std_dev = settings.reciprocal_std ? 1 / std_dev : std_dev;
  return conversion;
}

Encoding encoding_of(const ImageSettings& settings) {
  Encoding encoding{settings.dtype, settings.layout, channel_count(settings), conversion_of(settings)};
  for (int channel = 0; channel < encoding.channels; ++channel) {
    for (int level = 0; level < 256; ++level) {
      encoding.levels[channel][level] =
          encode(encoding.conversion(static_cast<float>(level), channel), settings.dtype);
    }
    const float pad = settings.pad_value[channel];
    encoding.pad[channel] =
        encode(settings.pad_after_normalize ? pad : encoding.conversion(pad, channel), settings.dtype);
  }
  encoding.split_scale = split_scale_of(encoding);
  return encoding;
}

}  // namespace tensorprep
