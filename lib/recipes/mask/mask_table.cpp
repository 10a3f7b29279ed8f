#include "lib/recipes/mask/mask_table.hpp"

#include "lib/recipes/catalogue.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/geometry_table.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {

MaskTable::MaskTable() : geometry_(image_presets(Framing::letterbox).front().value) {
  groups = {{"Masks", mask_settings()},
            {"Objects", object_settings()},
            {"Letterbox", letterbox_settings()},
            {"Targets", target_settings()}};
}

std::vector<Setting> MaskTable::mask_settings() {
  return {
      choice_setting("mode", "What to draw", settings.mode,
                     {{"semantic", MaskMode::semantic},
                      {"binary", MaskMode::binary},
                      {"instance", MaskMode::instance},
                      {"objects", MaskMode::objects},
                      {"targets", MaskMode::targets}}),
      choice_setting("overlap", "Which object is on top", settings.overlap,
                     {{"smallest", Overlap::smallest},
                      {"last", Overlap::last},
                      {"score", Overlap::score},
                      {"ignore", Overlap::ignore}}),
      {"classes", "contiguous|raw|FILE", "Class values: 1..K by id (default), the ids, or a JSON file's",
       [this](std::string_view text) { settings.classes = text; },
       [this] { return to_json(settings.classes); }},
      added_after_1_0(choice_setting("name-by", "Name each mask after its image's file_name, or its id",
                                     settings.naming, {{"file", MaskNaming::file}, {"id", MaskNaming::id}})),
      switch_setting("palette", "Write indexed PNG files in colour", settings.palette),
      max_pixels_setting(settings.max_pixels)};
}

std::vector<Setting> MaskTable::object_settings() {
  return {
      choice_setting("crowd", "Crowd regions", settings.crowd,
                     {{"draw", Crowd::draw}, {"ignore", Crowd::ignore}, {"skip", Crowd::skip}}),
      {"only-classes", "NAME,...", "Draw only these",
       [this](std::string_view text) { settings.only_classes = untrimmed_comma_list(text); },
       [this] {
         return settings.only_classes.empty() ? std::nullopt : std::optional(to_json(settings.only_classes));
       }},
      path_setting("annotations", "FILE", "The data set that gives a results list its names and sizes",
                   settings.annotations),
      {"min-score", "F", "Skip results that score less",
       [this](std::string_view text) { settings.min_score = real_number(text); },
       [this] { return settings.min_score ? std::optional(to_json(*settings.min_score)) : std::nullopt; }}};
}

std::vector<Setting> MaskTable::letterbox_settings() {
  const auto set_canvas = [this](std::string_view text) {
    geometry_.size = size_value(text);
    geometry_.short_side = geometry_.max_side = 0;
    has_canvas_ = true;
  };
  const auto set_preset = [this](std::string_view text) {
    geometry_ = preset_named(image_presets(Framing::letterbox), text);
    has_canvas_ = true;
  };
  std::vector<Setting> rows = resizing_settings(geometry_);
  for (const Setting& row : placing_settings(geometry_)) rows.push_back(row);
  rows.push_back(whole_setting("pad-value", "The padding (default 0)", settings.pad_value, 0, 0xffff));
  rows.insert(rows.begin(), {"letterbox", "N|WxH", "Place masks as tensorprep letterbox places their images",
                             set_canvas, [this] { return size_json(geometry_.size); }});
  for (Setting& row : rows)
    row = only_when(and_then(row, [this] { wants_letterbox_ = true; }),
                    [this] { return settings.letterbox.has_value(); });
  rows.insert(rows.begin() + 1,
              {"preset", "NAME", "The geometry of: " + list_names(image_presets(Framing::letterbox)),
               set_preset, nullptr, 0, true, list_names(image_presets(Framing::letterbox), " ")});
  return rows;
}

std::vector<Setting> MaskTable::target_settings() {
  std::vector<Setting> rows{
      whole_setting("mask-size", "A target's side (default 28)", settings.target.size, 1, 1 << 14),
      choice_setting("target-rule", "Whose scaling", settings.target.rule,
                     {{"maskrcnn", TargetRule::maskrcnn}, {"detectron2", TargetRule::detectron2}}),
      path_setting("boxes", "FILE", R"(A JSON list of {"annotation_id": 1, "box": [x0, y0, x1, y1]})",
                   settings.boxes)};
  for (Setting& row : rows)
    row = only_when(and_then(row, [this] { wants_targets_ = true; }), [this] { return makes_targets(); });
  return rows;
}

void MaskTable::settle() {
  if (has_canvas_ || !geometry_.size) validate(settings.letterbox.emplace(geometry_));
  require(!wants_letterbox_ || settings.letterbox, "settings that place a mask need `letterbox`");
  require(!wants_targets_ || makes_targets(), "`mask-size`, `target-rule` and `boxes` need `mode` targets");
  require(!makes_targets() || (!settings.letterbox && !settings.palette),
          "`mode` targets has no `letterbox` or `palette`");
  const bool has_ignore = settings.mode == MaskMode::semantic || settings.mode == MaskMode::instance;
  require(has_ignore || (settings.crowd != Crowd::ignore && settings.overlap != Overlap::ignore),
          "only `mode` semantic and instance have a value for ignore");
  // A printed config always names a preset's filter. Any other was chosen, and is as idle as on the command
  // line.
  const auto has_filter = [&](const auto& preset) { return preset.value.filter == geometry_.filter; };
  if (std::ranges::none_of(image_presets(Framing::letterbox), has_filter)) chosen.insert("filter");
  for (const auto& path : {settings.annotations, settings.boxes, std::optional(settings.classes)}) {
    if (path) side_inputs.push_back(*path);
  }
}

std::vector<IdleSettings> MaskTable::idle_settings() const {
  return {{"filter", !traits_of(geometry_.filter).is_warp,
           "on masks, which always take the pixel under each centre; only affine places them differently"},
          {"overlap", settings.mode != MaskMode::semantic && settings.mode != MaskMode::instance,
           "in this mode, where no object hides another"}};
}

}  // namespace tensorprep
