#include "lib/recipes/image/presets.hpp"

#include <algorithm>
#include <climits>

namespace tensorprep {
namespace {

constexpr std::array<float, 3> kImagenetMean{0.485F, 0.456F, 0.406F};
constexpr std::array<float, 3> kImagenetStd{0.229F, 0.224F, 0.225F};
constexpr std::array<float, 3> kLevelMean{123.675F, 116.28F, 103.53F};
constexpr std::array<float, 3> kLevelStd{58.395F, 57.12F, 57.375F};

template <class Change>
ImageSettings like(ImageSettings settings, const Change& change) {
  change(settings);
  return settings;
}

ImageSettings imagenet() { return {.divisor = 255, .mean = kImagenetMean, .std = kImagenetStd}; }

ImageSettings ultralytics() {
  return {.framing = Framing::letterbox,
          .size = Size{640, 640},
          .resize_rounding = Rounding::even,
          .filter = Filter::cv_linear,
          .pad_value = {114, 114, 114},
          .divisor = 255,
          .loader = Loader::opencv,
          .apply_exif = true};
}

void as_detector_with_long_side_cap(ImageSettings& settings) {
  settings.framing = Framing::letterbox;
  settings.size.reset();
  settings.short_side = 800;
  settings.max_side = 1333;
  settings.align = Alignment::top_left;
  settings.pad_value = {};
  settings.pad_after_normalize = true;
}

Names<ImageSettings> letterbox_presets() {
  const auto yolox = [](ImageSettings& settings) {
    settings.resize_rounding = Rounding::down;
    settings.align = Alignment::top_left;
    settings.divisor = 1;
    settings.channels = Channels::bgr;
  };
  const auto mmdet = [](ImageSettings& settings) {
    as_detector_with_long_side_cap(settings);
    settings.resize_rounding = Rounding::half_up;
    settings.stride = 32;
    settings.divisor = 1;
    settings.mean = kLevelMean;
    settings.std = kLevelStd;
  };
  const auto detr = [](ImageSettings& settings) {
    as_detector_with_long_side_cap(settings);
    settings.pad_to_largest = true;
  };
  const auto affine = [](ImageSettings& settings) {
    settings.filter = Filter::affine;
    settings.resize_rounding = Rounding::half_up;
    settings.multiplier = 1.0F / 255;
  };
  const auto validation = [](ImageSettings& settings) { settings.resize_rounding = Rounding::up; };
  return {{"ultralytics", ultralytics()},        {"ultralytics-val", like(ultralytics(), validation)},
          {"yolox", like(ultralytics(), yolox)}, {"mmdet", like(ultralytics(), mmdet)},
          {"detr", like(imagenet(), detr)},      {"affine", like(ultralytics(), affine)}};
}

ImageSettings centre_crop(int short_side, Filter filter, Rounding rounding) {
  ImageSettings settings = imagenet();
  settings.short_side = short_side;
  settings.filter = filter;
  settings.crop = Size{224, 224};
  settings.crop_rounding = rounding;
  return settings;
}

Names<ImageSettings> normalize_presets() {
  const auto clip = [](ImageSettings& settings) {
    settings.mean = {0.48145466F, 0.4578275F, 0.40821073F};
    settings.std = {0.26862954F, 0.26130258F, 0.27577711F};
  };
  const auto vit = [](ImageSettings& settings) {
    settings.size = Size{224, 224};
    settings.mean = settings.std = {0.5F, 0.5F, 0.5F};
  };
  const ImageSettings mmdeploy{.filter = Filter::cv_linear,
                               .mean = kLevelMean,
                               .std = kLevelStd,
                               .reciprocal_std = true,
                               .layout = Layout::nhwc,
                               .loader = Loader::opencv,
                               .apply_exif = true};
  return {{"imagenet", imagenet()},
          {"torchvision", centre_crop(256, Filter::pil_bilinear, Rounding::even)},
          {"timm", centre_crop(256, Filter::pil_bicubic, Rounding::even)},
          {"clip", like(centre_crop(224, Filter::pil_bicubic, Rounding::down), clip)},
          {"dinov2", centre_crop(256, Filter::pil_bicubic, Rounding::down)},
          {"vit", like(imagenet(), vit)},
          {"rf-detr", like(imagenet(),
                           [](ImageSettings& settings) {
                             settings.size = Size{576, 576};
                           })},
          {"mmdeploy", mmdeploy}};
}

}  // namespace

const Names<ImageSettings>& image_presets(Framing framing) {
  static const Names<ImageSettings> letterbox = letterbox_presets();
  static const Names<ImageSettings> normalize = normalize_presets();
  return framing == Framing::letterbox ? letterbox : normalize;
}

Names<ImageSettings> all_image_presets() {
  Names<ImageSettings> all = image_presets(Framing::letterbox);
  const Names<ImageSettings>& more = image_presets(Framing::normalize);
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

ImageSettings image_preset(std::string_view name) {
  return blamed_as<SettingError>([&] { return value_named(all_image_presets(), name); });
}

void crop_share_of_short_side(ImageSettings& settings, Size crop, double share) {
  const double short_side = std::max(crop.width, crop.height) / share;
  require<SettingError>(short_side >= 1 && short_side < INT_MAX, "a crop share of {} gives no usable size",
                        share);
  settings.size.reset();
  settings.crop = crop;
  settings.short_side = static_cast<int>(short_side);
}

}  // namespace tensorprep
