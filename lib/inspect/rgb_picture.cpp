#include "lib/inspect/rgb_picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/image_table.hpp"

namespace tensorprep {
namespace {

ImageSettings with_settings(const ImageSettings& base, const SettingTexts& values) {
  ImageTable table(Framing::normalize);
  table.settings.image = base;
  apply_settings(table.groups, values);
  return table.settings.image;
}

ImageSettings settings_in_manifest(const ResultArray& array) {
  SettingTexts recorded;
  for (const char* name : kUndoneSettings) {
    if (array.settings->contains(name)) recorded[name] = setting_text(array.settings->at(name));
  }
  return explained(array.path + ": its manifest", [&] { return with_settings({}, recorded); });
}

/// The commonest scale that the values fit.
ImageSettings guessed_settings(const Planes& planes, Warnings& warnings) {
  float lowest = 0;
  float highest = 0;
  for (const float value : planes.values) {
    lowest = std::isfinite(value) ? std::min(lowest, value) : lowest;
    highest = std::isfinite(value) ? std::max(highest, value) : highest;
  }
  ImageSettings settings = image_preset(lowest >= -1 && highest <= 1 ? "vit" : "imagenet");
  if (lowest >= 0) settings = {.divisor = highest <= 1 ? 255.0F : 1.0F};
  if (lowest < -10) settings = {.mean = {128, 128, 128}};
  constexpr std::string_view kOpening = "no manifest says";
  if (std::ranges::none_of(warnings, [&](const Warning& said) { return said.text.starts_with(kOpening); })) {
    warn(warnings,
         "no manifest says how it was made; for values from {:.3g} to {:.3g} this assumes RGB with `divisor` "
         "{} `mean` {} `std` {}",
         lowest, highest, settings.divisor, fmt::join(settings.mean, ","), fmt::join(settings.std, ","));
  }
  return settings;
}

/// Only the conversion and the channels' order are kept.
ImageSettings settings_to_undo(const ResultArray& array, const Planes& planes, const Undoing& said,
                               Warnings& warnings) {
  ImageSettings base;
  if (said.preset) {
    base = *said.preset;
  } else if (!array.setting("channels").empty()) {
    base = settings_in_manifest(array);
  } else if (std::ranges::any_of(std::array{"mean", "std", "divisor", "multiplier"},
                                 [&](const char* name) { return said.settings.contains(name); })) {
    // Constants above 1 are meant for pixels from 0 to 255.
    const ImageSettings given = with_settings({}, said.settings);
    base.divisor = given.mean[0] > 1 || given.std[0] > 1 ? 1 : 255;
  } else if (is_real(array.info.element)) {
    base = guessed_settings(planes, warnings);
  }
  const ImageSettings made = with_settings(base, said.settings);
  if (!is_real(array.info.element)) return {.channels = made.channels};
  return {.divisor = made.divisor,
          .multiplier = made.multiplier,
          .mean = made.mean,
          .std = made.std,
          .channels = made.channels};
}

Picture draw_tensor(Planes planes, ImageSettings settings) {
  const ImageAxes& axes = planes.axes;
  settings.layout = axes.layout;
  if (axes.channels == 1) settings.channels = Channels::gray;
  const Bytes pixels(3 * axes.image_values() / axes.channels);
  restore_pictures({planes.values.data(), planes.values.size() * sizeof(float), DType::f32,
                    tensor_shape(settings, axes.size, 1)},
                   settings, {pixels.data(), pixels.size()});
  return {pixels, axes.size};
}

}  // namespace

Picture decode_rgb(const Bytes& file, const ImageReading& reading) {
  Warnings told_by_the_run;
  const Picture decoded = decode_image(file, read_image_header(file, reading), reading, told_by_the_run);
  const ImageSettings as_rgb{.layout = Layout::nhwc, .dtype = DType::u8};
  const Bytes pixels(3 * pixel_count(decoded.size));
  const ImageView view = decoded.view();
  preprocess_images({&view, 1}, as_rgb,
                    {pixels.data(), pixels.size(), DType::u8, tensor_shape(as_rgb, decoded.size, 1)});
  return {pixels, decoded.size};
}

ImageAxes TensorRestorer::axes_of(const ResultArray& array) const {
  require(array.setting("patches").empty(),
          "{}: patches are no picture; write the same recipe with `patches` none and `arrays` none to see it",
          array.label());
  const std::optional<ImageAxes> axes =
      said_.settings.contains("layout") ? image_axes_of(array.info, with_settings({}, said_.settings).layout)
                                        : image_axes_of(array);
  require(axes.has_value(), "{}: {} of {} is not an image, a mask or targets; voxels need their coords",
          array.label(), shape_text(array.info.shape), info_of(array.info.element).name);
  return *axes;
}

Picture TensorRestorer::restore(const ResultArray& array, Planes planes) {
  // A batch's pictures share one guess.
  if (!undone_ || undone_path_ != array.path) undone_ = settings_to_undo(array, planes, said_, warnings_);
  undone_path_ = array.path;
  return blamed_as<InputError>([&] { return draw_tensor(std::move(planes), *undone_); });
}

}  // namespace tensorprep
