#include "lib/codecs/labels/label_file.hpp"

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/labels/coco_file.hpp"
#include "lib/codecs/labels/drawing_files.hpp"
#include "lib/codecs/labels/segment_picture.hpp"
#include "lib/codecs/labels/yolo_file.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr auto kLabelFormats = std::to_array<LabelFormatTraits>({
    {LabelFormat::coco, "coco", "a COCO file", ".json", "annotation"},
    {.format = LabelFormat::panoptic,
     .name = "panoptic",
     .description = "a COCO panoptic file",
     .extension = ".json",
     .object_noun = "segment",
     .stores_pixels = true},
    {.format = LabelFormat::labelme,
     .name = "labelme",
     .description = "a labelme file",
     .extension = ".json",
     .object_noun = "shape",
     .fill = Fill::pillow,
     .draws_in_file_order = true,
     .has_file_for_each_image = true,
     .is_drawn_upright = true},
    {.format = LabelFormat::cityscapes,
     .name = "cityscapes",
     .description = "a Cityscapes polygon file",
     .extension = ".json",
     .object_noun = "object",
     .fill = Fill::pillow,
     .draws_in_file_order = true,
     .has_file_for_each_image = true},
    {.format = LabelFormat::yolo,
     .name = "yolo",
     .description = "a YOLO label file",
     .extension = ".txt",
     .object_noun = "line",
     .fill = Fill::opencv,
     .has_file_for_each_image = true,
     .is_drawn_upright = true},
    {.format = LabelFormat::png,
     .name = "png",
     .description = "a label PNG",
     .extension = ".png",
     .object_noun = "value",
     .has_file_for_each_image = true,
     .stores_pixels = true},
});

/// Unless it is named, every format of JSON passes for COCO here, since its first bytes do not tell.
LabelFormat format_by_start(std::string_view start, const LabelReading& reading) {
  if (reading.format && traits_of(*reading.format).has_file_for_each_image) return *reading.format;
  if (recognise(start).kind == FileKind::png) return LabelFormat::png;
  return looks_like_yolo(start) ? LabelFormat::yolo : LabelFormat::coco;
}

}  // namespace

const LabelFormatTraits& traits_of(LabelFormat format) {
  return *std::ranges::find(kLabelFormats, format, &LabelFormatTraits::format);
}

Names<LabelFormat> label_format_names() {
  Names<LabelFormat> names;
  for (const LabelFormatTraits& traits : kLabelFormats) names.push_back({traits.name, traits.format});
  return names;
}

void check_start_of_labels(std::string_view start, const LabelReading& reading) {
  const LabelFormat format = format_by_start(start, reading);
  if (format == LabelFormat::coco) return check_start_of_coco(start);
  const Recognised found = recognise(format == LabelFormat::png ? start : trimmed(without_bom(start)));
  const FileKind kind = format == LabelFormat::png ? FileKind::png : FileKind::json;
  const bool fits =
      format == LabelFormat::yolo ? !found.is_certain && found.kind != FileKind::json : found.kind == kind;
  require(fits, "it is {}, not {}", found.description.empty() ? "of an unknown kind" : found.description,
          traits_of(format).description);
}

LabelSet read_labels(const Bytes& file, const LabelReading& reading) {
  check_start_of_labels(file.text(), reading);
  LabelSet labels{.format = format_by_start(file.text(), reading)};
  if (labels.format == LabelFormat::coco) labels = read_coco(file);
  const LabelFormat wanted = reading.format.value_or(labels.format);
  require(labels.format == wanted, "it is {}, not {}", traits_of(labels.format).description,
          traits_of(wanted).description);
  switch (labels.format) {
    case LabelFormat::labelme: return read_labelme(file);
    case LabelFormat::cityscapes: return read_cityscapes(file);
    case LabelFormat::yolo: return read_yolo(file);
    case LabelFormat::png: return read_label_png(file, reading.max_pixels, reading.skips_pixels);
    default: return labels;
  }
}

}  // namespace tensorprep
