#include "lib/recipes/mask/mask_table.hpp"

namespace tensorprep {
namespace {

/// A choice whose default depends on the labels. `recorded` says what a manifest has for it.
template <class Value, class Recorded>
Setting optional_choice(const std::string& name, const std::string& help, std::optional<Value>& target,
                        const Names<Value>& names, const Recorded& recorded) {
  Setting row = named_setting(name, help, names, [&target](Value value) { target = value; });
  row.get = [names, recorded]() -> std::optional<Json> {
    const std::optional<Value> value = recorded();
    return value ? std::optional(to_json(name_of(names, *value))) : std::nullopt;
  };
  return row;
}

}  // namespace

MaskTable::MaskTable() {
  groups = {{"Labels", label_settings()},
            {"Masks", mask_settings()},
            {"Objects", object_settings()},
            {"Geometry", placing_settings()},
            {"Targets", target_settings()}};
}

std::vector<Setting> MaskTable::label_settings() {
  return {
      optional_choice(
          "from", "The labels' format; a folder of yolo or png needs this", settings.format,
          label_format_names(),
          [this] { return settings.format == LabelFormat::coco ? std::nullopt : settings.format; }),
      path_setting("images", "FOLDER",
                   "The pictures: each gets a mask, in their order, and sizes are checked", settings.images),
      path_setting("names", "FILE", "Class names: one on each line, or Ultralytics' YAML", settings.names),
      path_setting("panoptic-dir", "FOLDER", "A panoptic file's PNGs (default: the folder named like it)",
                   settings.panoptic_folder)};
}

std::vector<Setting> MaskTable::mask_settings() {
  return {
      choice_setting("mode", "What to draw", settings.mode,
                     {{"semantic", MaskMode::semantic},
                      {"binary", MaskMode::binary},
                      {"instance", MaskMode::instance},
                      {"objects", MaskMode::objects},
                      {"targets", MaskMode::targets}}),
      optional_choice<Overlap>("overlap", "Which object is on top (default: as in the labels' own tool)",
                               settings.overlap,
                               {{"smallest", Overlap::smallest},
                                {"last", Overlap::last},
                                {"score", Overlap::score},
                                {"ignore", Overlap::ignore}},
                               [this] { return settings.overlap_rule(); }),
      optional_choice<Fill>(
          "fill", "Whose rule fills polygons (default: the labels' own tool's)", settings.fill,
          {{"pycocotools", Fill::pycocotools}, {"pillow", Fill::pillow}, {"opencv", Fill::opencv}},
          [this] { return settings.fill == settings.traits().fill ? std::nullopt : settings.fill; }),
      {"classes", "contiguous|raw|FILE", "Class values: 1..K by id (default), the ids, or a JSON file's",
       [this](std::string_view text) { settings.classes = text; },
       [this] { return to_json(settings.classes); }},
      whole_setting("background", "The value where no object is (default 0); 255 lets classes count from 0",
                    settings.background, 0, 0xffff),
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

std::vector<Setting> MaskTable::placing_settings() {
  std::vector<Setting> rows = geometry_.rows();
  rows.push_back({"pad-value", "N", "The padding (default: the background)",
                  [this](std::string_view text) { settings.pad_value = whole_number(text, 0, 0xffff); },
                  [this] {
                    const int pad = settings.pad_value.value_or(settings.background);
                    return pad == settings.background ? std::nullopt : std::optional(to_json(pad));
                  }});
  rows.push_back(added_after_1_0(choice_setting(
      "nearest", "Whose rule picks the pixels of a resized mask", settings.nearest,
      {{"centre", Nearest::centre}, {"opencv", Nearest::opencv}, {"pillow", Nearest::pillow}})));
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
  geometry_.settle(*this);
  require(!wants_targets_ || makes_targets(), "`mask-size`, `target-rule` and `boxes` need `mode` targets");
  require(!makes_targets() || (!settings.is_placed && !settings.palette),
          "`mode` targets has no `letterbox` or other geometry, and no `palette`");
  require(settings.has_ignore() || (settings.crowd != Crowd::ignore && settings.overlap != Overlap::ignore),
          "only `mode` semantic and instance have a value for ignore");
  require(settings.has_ignore() || settings.background == 0,
          "only `mode` semantic and instance have a `background`");
  if (settings.is_ultralytics_seg) {
    require(settings.mode == MaskMode::instance, "{} needs `mode` instance", kUltralyticsSegPreset);
    require(settings.fill.value_or(Fill::opencv) == Fill::opencv &&
                settings.overlap.value_or(Overlap::smallest) == Overlap::smallest &&
                settings.nearest == Nearest::centre && settings.background == 0 &&
                settings.pad_value.value_or(0) == 0 && !settings.palette,
            "{} has no `fill`, `overlap`, `nearest`, `background`, `pad-value` or `palette`",
            kUltralyticsSegPreset);
  }
  for (const auto& path :
       {settings.annotations, settings.boxes, settings.names, std::optional(settings.classes)}) {
    if (path) side_inputs.push_back(*path);
  }
}

std::vector<IdleSettings> MaskTable::idle_settings() const {
  std::vector<IdleSettings> rows = geometry_.idle_settings();
  rows.push_back({"overlap", !settings.has_ignore(), "in this mode, where no object hides another"});
  rows.push_back(
      {"fill", makes_targets(), "on targets, which pycocotools' rule always fills", WhenIdle::refuse});
  return rows;
}

std::vector<IdleSettings> MaskTable::idle_for_labels(bool has_pictures) const {
  const LabelFormatTraits& format = settings.traits();
  const std::string on_format = fmt::format("on {}", format.description);
  return {
      {"exif loader", !has_pictures, message("without `images`"), WhenIdle::refuse},
      {"nearest", !settings.is_placed, "on masks that keep their size", WhenIdle::refuse},
      {"names", !format.has_file_for_each_image, on_format + ", which names its classes", WhenIdle::refuse},
      {"crowd annotations min-score name-by", format.has_file_for_each_image, on_format, WhenIdle::refuse},
      {"fill overlap", format.stores_pixels, on_format + ", which has no polygons", WhenIdle::refuse},
      {"panoptic-dir", format.format != LabelFormat::panoptic, on_format, WhenIdle::refuse}};
}

}  // namespace tensorprep
