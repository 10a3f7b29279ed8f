#include "lib/recipes/mask/mask_recipe.hpp"

#include "lib/recipes/mask/mask_task.hpp"

namespace tensorprep {

MaskRecipe::MaskRecipe(ObjectPicker object_picker, bool as_png, bool stacks)
    : picker(std::move(object_picker)), encodes_png(as_png) {
  constexpr int kIgnoreIn8Bits = 0xff;
  constexpr int kIgnoreIn16Bits = 0xffff;
  const int highest = settings.mode == MaskMode::semantic ? picker.classes->highest_value() : 0;
  const bool needs_16_bits = highest >= kIgnoreIn8Bits || settings.background > kIgnoreIn8Bits;
  require<SettingError>(!settings.palette || !needs_16_bits,
                        "`palette` holds class values up to 254, and these reach {}",
                        std::max(highest, settings.background));
  require<SettingError>(encodes_png || (!settings.palette && settings.mode != MaskMode::objects),
                        "`palette` and `mode` objects need a folder of PNG files");
  paint.pixel_bytes = needs_16_bits || (settings.mode == MaskMode::instance && !settings.palette) ? 2 : 1;
  paint.contested_value =
      paint.pixel_bytes == 1 || settings.background == kIgnoreIn8Bits ? kIgnoreIn8Bits : kIgnoreIn16Bits;
  paint.stacking =
      settings.overlap_rule() == Overlap::smallest ? Stacking::smallest_on_top : Stacking::last_on_top;
  if (settings.overlap_rule() == Overlap::ignore) paint.stacking = Stacking::contested;
  paint.fill = settings.fill_rule();
  paint.background = settings.background;
  const int pad = settings.pad_value.value_or(settings.background);
  require<SettingError>(paint.pixel_bytes == 2 || pad <= kIgnoreIn8Bits,
                        "`pad-value` {} does not fit this run's 8-bit masks", pad);
  sampling = {paint.pixel_bytes, settings.nearest, static_cast<std::uint16_t>(pad)};

  // A mask's rows are plain canvases, however the model wants its pixels laid out.
  ImageRecipeSettings& pictures = picker.settings.pictures;
  pictures.patches = {};
  pictures.nests = false;
  pictures.side_arrays.emplace();
  pictures.makes_pictures = encodes_png;
  const bool has_rows = settings.is_placed && (pictures.cuts_regions() || pictures.views);
  require<SettingError>(!has_rows || settings.mode != MaskMode::objects,
                        "`mode` objects gives a file for each object, so it has no `tile` or `views`");

  layout.arrays = {"mask"};
  layout.pads_rows = settings.is_placed && stacks && pictures.image.pad_to_largest;
  layout.has_many_files = settings.mode == MaskMode::objects || (encodes_png && has_rows);
  layout.first_file_number = has_rows ? 0 : 1;
  layout.stacking_advice = message("give `letterbox`, `size` or `crop`");
  layout.legend = classes_json();
}

std::unique_ptr<Task> MaskRecipe::plan(const Sample& sample, const Planning& planning) const {
  if (settings.is_ultralytics_seg) return plan_ultralytics_mask(*this, sample, planning);
  return (settings.mode == MaskMode::objects ? plan_object_files : plan_scene)(*this, sample, planning);
}

PngPixels MaskRecipe::png_pixels() const {
  if (settings.palette) return PngPixels::indexed8;
  return paint.pixel_bytes == 1 ? PngPixels::gray8 : PngPixels::gray16;
}

std::string MaskRecipe::classes_json() const {
  constexpr int kClassesFormat = 1;
  std::string lines;
  for (const Json& entry : picker.classes->describe())
    lines.append(lines.empty() ? "\n    " : ",\n    ").append(entry.text);
  const char* numbered = settings.mode == MaskMode::instance ? "instance" : "foreground";
  return fmt::format(
      "{{\n  \"format\": {},\n  \"pixels\": \"{}\",\n  \"bits\": {},\n  \"background\": {},\n  \"ignore\": "
      "{},\n  \"classes\": [{}\n  ]\n}}\n",
      kClassesFormat, settings.mode == MaskMode::semantic ? "class" : numbered, 8 * paint.pixel_bytes,
      settings.background, settings.has_ignore() ? std::to_string(ignore_value()) : "null", lines);
}

}  // namespace tensorprep
