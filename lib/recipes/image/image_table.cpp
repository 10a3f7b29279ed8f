#include "lib/recipes/image/image_table.hpp"

#include "lib/recipes/image/augmentation.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/frame_table.hpp"
#include "lib/recipes/image/geometry_table.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/image/row_table.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/recipes/image/size_rules.hpp"

namespace tensorprep {

namespace {

/// One value for all channels, or one each.
std::array<float, 3> channel_values(std::string_view text) {
  const std::vector<double> numbers = real_numbers(text, comma_list(text).size() == 1 ? 1 : 3);
  std::array<float, 3> values{};
  for (std::size_t channel = 0; channel < 3; ++channel)
    values[channel] = static_cast<float>(numbers[channel % numbers.size()]);
  return values;
}

}  // namespace

ImageTable::ImageTable(Framing command) : command_(command) {
  image_ = image_presets(command).front().value;
  groups = {{"Recipe", recipe_settings()},
            {"Geometry", geometry_settings()},
            {"Regions", region_settings(settings)},
            {"Training", augmentation_settings(settings.augmentation)},
            {"A model's tiles and patches", row_settings(settings)},
            {"Values", value_settings()},
            {"Files", file_settings()}};
}

/// A rule stays only if it aims at the size that is now given.
void ImageTable::keep_size_rule_for(Target given) {
  if (!settings.size_rule) return;
  const Target target = value_named(size_rules(), settings.size_rule.name).target;
  if (target != given && target != Target::any) settings.size_rule = {};
}

/// Under a recipe that crops, the crop takes the size and the short side keeps its proportion to it.
void ImageTable::set_size(Size size) {
  if (image_.crop && (image_.short_side != 0 || crop_share_)) {
    const std::int64_t side = std::int64_t{std::max(size.width, size.height)} * image_.short_side /
                              std::max(image_.crop->width, image_.crop->height);
    image_.short_side = static_cast<int>(std::clamp<std::int64_t>(side, 1, INT32_MAX));
    image_.crop = size;
    return;
  }
  image_.size = size;
  image_.short_side = image_.max_side = 0;
  keep_size_rule_for(Target::size);
}

std::vector<Setting> ImageTable::geometry_settings() {
  std::vector<Setting> rows = resizing_settings(image_);
  rows.front() = and_then(rows.front(), [this] {  // The short side.
    crop_share_.reset();
    keep_size_rule_for(Target::short_side);
  });
  rows.insert(rows.begin(),
              {"size", "N|WxH",
               command_ == Framing::letterbox ? "The canvas (default 640)"
                                              : "Stretch to this; under a preset that crops, the crop",
               [this](std::string_view text) { set_size(size_value(text)); },
               [this] { return size_json(image_.size); }});
  rows.push_back(added_after_1_0(
      switch_setting("antialias", "A torch-float filter widens as the picture shrinks", image_.antialias)));
  for (const Setting& row : placing_settings(image_)) rows.push_back(for_framing(Framing::letterbox, row));
  // A crop that is larger than the picture pads it too.
  rows.push_back(only_when(channel_setting("pad-value", "The padding", image_.pad_value),
                           [this] { return pads() || image_.pad_value != std::array<float, 3>{}; }));
  for (const Setting& row : padding_settings()) rows.push_back(for_framing(Framing::letterbox, row));
  for (const Setting& row : cropping_settings()) rows.push_back(for_framing(Framing::normalize, row));
  return rows;
}

/// Each command has the settings of both framings, since a model may bring the other one.
Setting ImageTable::for_framing(Framing framing, Setting row) {
  row.is_hidden = framing != command_;
  return only_when(and_then(row, [this, framing, name = row.name] { framings_needed_[name] = framing; }),
                   [this, framing] { return image_.framing == framing; });
}

std::vector<Setting> ImageTable::padding_settings() {
  return {{"pad-to", "N|WxH", "The canvas, where `short-side` or `size-rule` decides the picture's size",
           [this](std::string_view text) { settings.pad_to = size_value(text); },
           [this] { return size_json(settings.pad_to); }},
          switch_setting("pad-after-normalize", "The pad value is the tensor's, not a pixel's",
                         image_.pad_after_normalize),
          switch_setting("pad-to-largest", "Pad a stack to its largest image, and add pixel_mask",
                         image_.pad_to_largest)};
}

std::vector<Setting> ImageTable::cropping_settings() {
  const auto set_share = [this](std::string_view text) { crop_share_ = real_number(text); };
  return {{"crop", "N|WxH", "Then crop the centre",
           [this](std::string_view text) { image_.crop = size_value(text); },
           [this] { return size_json(image_.crop); }},
          {"crop-pct", "F", "Make the short side the crop divided by F, as timm does", set_share},
          choice_setting(
              "crop-rounding", "Of the crop's offset", image_.crop_rounding,
              {{"even", Rounding::even}, {"down", Rounding::down}, {"toward-zero", Rounding::toward_zero}})};
}

Setting ImageTable::channel_setting(std::string name, const std::string& help, std::array<float, 3>& target) {
  const auto set = [&target](std::string_view text) { target = channel_values(text); };
  return {std::move(name), "V[,V,V]", help + ", in the output's channel order", set,
          [this, &target] { return to_json(std::span(target).first(channel_count(image_))); }};
}

std::vector<Setting> ImageTable::value_settings() {
  const auto set_divisor = [this](std::string_view text) {
    image_.divisor = static_cast<float>(real_number(text));
    image_.multiplier.reset();
    settings.multiplier_f64.reset();
  };
  const auto set_multiplier = [this](std::string_view text) {
    image_.multiplier = static_cast<float>(real_number(text));
    settings.multiplier_f64.reset();
  };
  const auto set_multiplier_f64 = [this](std::string_view text) {
    image_.multiplier = static_cast<float>(settings.multiplier_f64.emplace(real_number(text)));
  };
  Setting second_std =
      channel_setting("second-std", "Divide by this too, as EfficientNet does", settings.second_std);
  second_std = only_when(second_std, [this] { return settings.second_std != std::array<float, 3>{1, 1, 1}; });
  return {
      {"divisor", "D", "y = (p / D - mean) / std, each step in f32", set_divisor,
       [this] { return image_.multiplier ? std::nullopt : std::optional(to_json(image_.divisor)); }},
      {"multiplier", "F", "Use p * F instead; a fraction such as 1/255 is accepted", set_multiplier,
       [this] { return image_.multiplier ? std::optional(to_json(*image_.multiplier)) : std::nullopt; }},
      {"multiplier-f64", "F", "The same, with the product in f64", set_multiplier_f64,
       [this] {
         return settings.multiplier_f64 ? std::optional(to_json(*settings.multiplier_f64)) : std::nullopt;
       }},
      channel_setting("mean", "The mean to subtract", image_.mean),
      channel_setting("std", "The standard deviation to divide by", image_.std),
      switch_setting("reciprocal-std", "Multiply by 1/std instead", image_.reciprocal_std),
      added_after_1_0(
          switch_setting("fused-rescale", "y = (p - mean * D) / (std * D) instead", image_.fused_rescale)),
      second_std,
      choice_setting("channels", "Of the tensor", image_.channels,
                     {{"rgb", Channels::rgb}, {"bgr", Channels::bgr}, {"gray", Channels::gray}}),
      choice_setting("layout", "Of the tensor", image_.layout,
                     {{"nchw", Layout::nchw}, {"nhwc", Layout::nhwc}}),
      choice_setting("dtype", "Of the tensor; u8 is the pixels before conversion", image_.dtype,
                     {{"f32", DType::f32}, {"f16", DType::f16}, {"bf16", DType::bf16}, {"u8", DType::u8}})};
}

std::vector<Setting> ImageTable::file_settings() {
  const auto set_name = [this](std::string_view text) { settings.tensor_name = checked_array_name(text); };
  std::vector<Setting> rows{
      choice_setting("loader", "Whose gray and CMYK conversions to use", image_.loader,
                     {{"opencv", Loader::opencv}, {"pillow", Loader::pillow}}),
      choice_setting("pillow", "Whose order of axes the pil filters follow", image_.pillow,
                     {{"12", 12}, {"13", 13}}),
      choice_setting("exif", "The orientation tag", image_.apply_exif, {{"apply", true}, {"ignore", false}}),
      added_after_1_0(
          choice_setting("alpha", "Drop transparency, or blend with this background", settings.alpha,
                         {{"drop", Alpha::drop}, {"white", Alpha::white}, {"black", Alpha::black}})),
      choice_setting("input-channels", "What an .npy input holds", settings.arrays_are_bgr,
                     {{"rgb", false}, {"bgr", true}}),
      {"tensor-name", "NAME", "In .npz, .safetensors and the manifest (default images)", set_name,
       [this] { return to_json(settings.tensor_name); }},
      unrecorded(choice_setting("jpeg", "The quickest decoder on either device, or always libjpeg-turbo",
                                settings.own_jpeg_decoder, {{"auto", true}, {"cpu", false}})),
      max_pixels_setting(settings.max_pixels)};
  std::ranges::move(frame_settings(settings.frames), std::back_inserter(rows));
  return rows;
}

void ImageTable::settle() {
  for (const auto& [name, framing] : framings_needed_) {
    require(framing == image_.framing, "{} is a setting of {}, and this recipe {}", spelled_setting(name),
            pads() ? "normalize" : "letterbox", pads() ? "pads its pictures" : "does not pad its pictures");
  }
  if (const std::optional<double> share = crop_share_) {
    if (!image_.crop) fail("`crop-pct` needs `crop` or a preset that crops");
    crop_share_of_short_side(image_, *image_.crop, *share);
  }
  validate(settings);
  if (settings.boxes) side_inputs.push_back(*settings.boxes);
  for (const auto& [name, frame] : {std::pair("crop", image_.crop), {"pad-to", settings.pad_to}}) {
    if (frame && image_.size && frame != image_.size && chosen.contains("size") && !chosen.contains(name))
      hint(warnings, "`size` sets only the resize here; the tensor stays {}x{}, which {} sets", frame->width,
           frame->height, spelled_setting(name));
  }
  if (image_.dtype == DType::u8) return;
  const float full_scale = std::abs(image_.multiplier ? 255 * *image_.multiplier : 255 / image_.divisor);
  const float highest_mean = *std::max_element(image_.mean.begin(), image_.mean.end());
  if (highest_mean > full_scale) {
    warn(warnings,
         "a mean of {} is above every pixel, which are scaled to 0..{:g}; for constants on the 0-255 scale "
         "give `divisor` 1",
         highest_mean, full_scale);
  } else if (full_scale >= 255 && highest_mean > 0 && highest_mean < 1) {
    warn(warnings,
         "a mean of {} looks meant for pixels of 0..1, and these are scaled to 0..{:g}; for that give "
         "`divisor` 255",
         highest_mean, full_scale);
  }
}

void ImageTable::check_conversion() const {
  if (image_.dtype == DType::u8) return;
  const auto is_uniform = [](const std::array<float, 3>& values) {
    return values[0] == values[1] && values[1] == values[2];
  };
  require<SettingError>(
      image_.channels != Channels::gray || (is_uniform(image_.mean) && is_uniform(image_.std) &&
                                            is_uniform(image_.pad_value) && is_uniform(settings.second_std)),
      "`channels` gray takes one `mean`, one `std` and one pad value");
}

std::vector<IdleSettings> ImageTable::idle_settings() const {
  const bool resizes = image_.size || image_.short_side != 0 || settings.size_rule;
  const bool stretches = image_.size && !pads() && !settings.size_rule;
  const std::string under_u8 = message("under `dtype` u8, which is the pixels before conversion");
  return {
      {"filter resize-rounding no-upscale", !resizes,
       message("without a resize; see `size` and `short-side`")},
      {"resize-rounding", stretches, message("on a stretch to `size`")},
      {"pillow", !resizes || !traits_of(image_.filter).follows_pillow, "without a resize by a pil filter"},
      {"antialias", !traits_of(image_.filter).resizes_floats, "except on a torch-float filter",
       WhenIdle::refuse},
      {"fused-rescale", image_.multiplier.has_value(), message("beside `multiplier`"), WhenIdle::refuse},
      {"hf-backend", !follows_processor_, "without a Hugging Face processor", WhenIdle::refuse},
      {"canvases", settings.views.name != "llava-next", "without the llava-next views", WhenIdle::refuse},
      {"tile-overlap", !settings.tile, message("without `tile`"), WhenIdle::refuse},
      {"box-margin", !settings.boxes, message("without `boxes`"), WhenIdle::refuse},
      {"seed epoch", !settings.augmentation.is_on(), message("without `random-crop` or `random-flip`"),
       WhenIdle::refuse},
      {"random-crop-scale", !settings.augmentation.crops, message("without `random-crop`"), WhenIdle::refuse},
      {"crop-rounding", !image_.crop, "without a crop"},
      {"divisor multiplier mean std reciprocal-std", image_.dtype == DType::u8, under_u8},
      {"multiplier-f64 fused-rescale second-std", image_.dtype == DType::u8, under_u8, WhenIdle::refuse}};
}

}  // namespace tensorprep
