#include "lib/recipes/image/recipe_settings.hpp"

#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/recipes/image/side_arrays.hpp"
#include "lib/recipes/image/views.hpp"

namespace tensorprep {
namespace {

void check_target(const RuleCall& call, Target target, const ImageSettings& image) {
  require(target != Target::size || image.size, "{} needs `size`", call.name);
  require(target != Target::short_side || image.short_side != 0, "{} needs `short-side`", call.name);
}

void validate_rows(const ImageRecipeSettings& settings) {
  require(!settings.tile || !settings.boxes, "`tile` and `boxes` exclude each other");
  require(settings.tile_overlap < 1, "`tile-overlap` must be less than 1");
  const FilterTraits& filter = traits_of(settings.image.filter);
  if (const RuleCall& rule = settings.size_rule) {
    check_target(rule, value_named(size_rules(), rule.name).target, settings.image);
    require(!filter.is_warp, "the {} filter has no `size-rule`", filter.name);
  }
  if (const RuleCall& views = settings.views) {
    const ViewRule& rule = value_named(view_rules(), views.name);
    check_target(views, rule.target, settings.image);
    require(!rule.needs_canvases || !settings.canvases.empty(), "{} needs `canvases`", views.name);
    require(filter.gives_levels(), "`views` need a filter that gives 8 bits, which {} does not", filter.name);
  }
}

void validate_augmentation(const ImageRecipeSettings& settings) {
  const Augmentation& augmentation = settings.augmentation;
  require(!augmentation.crops || !settings.cuts_regions(), "`random-crop` excludes `tile` and `boxes`");
  const auto [min, max] = augmentation.crop_scale;
  require(min > 0 && min <= max && max <= 1, "`random-crop-scale` needs 0 < MIN <= MAX <= 1");
  require(!augmentation.flips || (!settings.views && !settings.patches),
          "`random-flip` excludes `views` and `patches`");
}

void validate_layout(const ImageRecipeSettings& settings) {
  if (settings.patches) {
    require(!settings.views && !settings.nests && !settings.image.pad_to_largest,
            "`patches` exclude `views`, `nest` and `pad-to-largest`");
    const PatchLayout patches = patch_layout_of(settings.patches);
    constexpr int kLargestBlock = 4096;
    require(std::int64_t{patches.size} * patches.merge <= kLargestBlock && patches.frames <= 16,
            "`patches` are at most {} pixels wide when merged, and have at most 16 frames", kLargestBlock);
    require(patches.frames == 1 || settings.image.layout == Layout::nchw,
            "`patches` with several frames need `layout` nchw");
  }
  for (const SideArray& array : settings.side_arrays.value_or(std::vector<SideArray>())) {
    require(array.name != settings.tensor_name, "two arrays are named {}", array.name);
    const Needs needs = value_named(side_array_kinds(), array.kind).needs;
    require(needs != Needs::patches || settings.patches, "an array of {} needs `patches`", array.kind);
    require(needs != Needs::canvas || !settings.patches, "`patches` have no {}", array.kind);
  }
}

}  // namespace

void validate(const ImageRecipeSettings& settings) {
  validate(settings.image);
  blamed_as<SettingError>([&] {
    validate_rows(settings);
    validate_augmentation(settings);
    validate_layout(settings);
    if (const std::optional<RawFrame>& raw = settings.frames.raw)
      explained(spelled_setting("raw"),
                [&] { check_pixel_limit(raw->size.width, raw->size.height, settings.max_pixels); });
    require(std::ranges::count(settings.second_std, 0) == 0, "`second-std` must not be 0");
    require(!settings.converts_by_table() || traits_of(settings.image.filter).gives_levels(),
            "`multiplier-f64` and `second-std` need a filter that gives 8 bits");
  });
}

ImageRecipeSettings as_pictures(ImageRecipeSettings settings) {
  const FilterTraits& filter = traits_of(settings.image.filter);
  require<SettingError>(filter.gives_levels(), "the {} filter never rounds to 8 bits, so it gives no PNG",
                        filter.name);
  settings.makes_pictures = true;
  settings.image.dtype = DType::u8;
  settings.image.layout = Layout::nhwc;
  settings.patches = {};
  settings.nests = settings.stacks = false;
  settings.side_arrays.emplace();
  return settings;
}

Encoding encoding_of(const ImageRecipeSettings& settings) {
  const ImageSettings& image = settings.image;
  Encoding encoding = encoding_of(image);
  if (settings.patches) encoding.patches = patch_layout_of(settings.patches);
  if (!settings.converts_by_table()) return encoding;
  encoding.split_scale = {};
  Conversion conversion = encoding.conversion;
  if (settings.multiplier_f64) conversion.scale = 1;
  for (int channel = 0; channel < encoding.channels; ++channel) {
    for (int level = 0; level < 256; ++level) {
      const auto scaled = static_cast<float>(level * settings.multiplier_f64.value_or(1));
      encoding.levels[channel][level] =
          encode(conversion(scaled, channel) / settings.second_std[channel], image.dtype);
    }
    if (!image.pad_after_normalize)
      encoding.pad[channel] = encoding.levels[channel][static_cast<int>(image.pad_value[channel])];
  }
  return encoding;
}

}  // namespace tensorprep
