#include "lib/recipes/mask/object_picker.hpp"

#include "kernels/mask/rasterizer.hpp"
#include "kernels/mask/runs.hpp"
#include "lib/recipes/mask/polygon_extent.hpp"

namespace tensorprep {

OutlineNotes add_whole_object(const LabelledObject& object, Size image, Fill fill, Shapes& shapes) {
  if (object.later_outlines.empty()) return object.outline.add_to(shapes, image);
  Shapes parts;
  object.outline.add_to(parts, image);
  for (const Outline& outline : object.later_outlines)
    explained("a later shape of its group", [&] { return outline.add_to(parts, image); });
  // Rings stay rings, so that a target can scale them. A shape holds either rings or runs.
  if (parts.toggles.empty()) {
    for (std::size_t ring = 0; ring + 1 < parts.ring_starts.size(); ++ring) {
      const std::size_t first = parts.ring_starts[ring];
      shapes.add_ring(
          std::span(parts.coordinates).subspan(2 * first, 2 * (parts.ring_starts[ring + 1] - first)));
    }
  } else {
    Rasterizer rasterizer(image, fill);
    std::vector<RowSpan> spans;
    for (std::uint32_t part = 0; part < parts.object_count(); ++part)
      rasterizer.append_spans(parts.view(), part, spans);
    add_runs(spans, image, shapes);
  }
  shapes.end_object(image);
  return {.drawn = true};
}

std::vector<Instance> measured_instances(const DrawnObjects& drawn, Size image, Fill fill) {
  Rasterizer rasterizer(image, fill);
  std::vector<RowSpan> spans;
  std::vector<Instance> instances;
  for (const DrawnObject& object : drawn.objects) {
    spans.clear();
    rasterizer.append_spans(drawn.shapes.view(), instances.size(), spans);
    instances.push_back(object.instance(measure(spans)));
  }
  return instances;
}

bool ObjectPicker::passes_filters(const LabelledObject& annotation, const MaskClass* mask_class,
                                  Warnings& warnings) const {
  const LabelFormatTraits& format = settings.traits();
  if (annotation.is_crowd && settings.crowd == Crowd::skip) return false;
  if (settings.min_score && !annotation.has_score)
    warn(warnings, "annotation {} has no score, so `min-score` keeps it", annotation.id);
  if (settings.min_score && annotation.has_score && annotation.score < *settings.min_score) return false;
  if (mask_class == nullptr) {
    const bool is_builtin = format.format == LabelFormat::cityscapes && !settings.names;
    require(
        !format.has_file_for_each_image, "its class, '{}', is not {}", annotation.category,
        is_builtin ? message("one of Cityscapes'; `names` gives others") : "among the names of the classes");
    return settings.only_classes.empty();
  }
  if (mask_class->is_unmapped) {
    warn(warnings, "class '{}' is not in {}, so {} {} is not drawn", mask_class->name, settings.classes,
         format.object_noun, annotation.id)
        .subject = mask_class->name;
  }
  if (mask_class->use == ClassUse::object || mask_class->use == ClassUse::left_out)
    return mask_class->use == ClassUse::object;
  // Background and ignore are no objects. They are drawn only where they mark pixels or may cover others.
  if (settings.mode == MaskMode::objects || settings.mode == MaskMode::targets) return false;
  return !format.stores_pixels || (mask_class->use == ClassUse::ignore && settings.has_ignore());
}

/// Asked only of an object that has a shape, since any other is skipped whatever else it lacks.
void ObjectPicker::check_drawable(const LabelledObject& annotation, const MaskClass* mask_class) const {
  const bool is_ignored = annotation.is_crowd && settings.crowd == Crowd::ignore;
  const bool draws_class = settings.mode == MaskMode::semantic && !is_ignored;
  require(mask_class != nullptr || !draws_class, "its category_id, {}, is not among the categories",
          annotation.category.empty() ? "none" : annotation.category);
  require(settings.overlap != Overlap::score || annotation.has_score,
          "it has no score, which `overlap` score needs");
}

DrawnObjects ObjectPicker::pick(const Labels& labels, Size image, Warnings& warnings) const {
  const std::vector<ObjectInImage> all = labels.read(warnings);
  const LabelFormatTraits& format = settings.traits();
  DrawnObjects drawn;
  PolygonExtent extent(image, settings.fill_rule(), format.object_noun);
  bool has_ignored_pixels = false;
  for (const ObjectInImage& entry : all) {
    const LabelledObject& annotation = *entry.object;
    if (annotation.repeats_an_id) warn(warnings, "annotation id {} is used more than once", annotation.id);
    try {
      const DrawnObject object{entry, classes->find(annotation.category)};
      has_ignored_pixels |= format.stores_pixels && object.use() == ClassUse::ignore;
      if (format.stores_pixels && object.use() == ClassUse::background) continue;
      ++drawn.skipped;
      if (!passes_filters(annotation, object.mask_class, warnings)) continue;
      const OutlineNotes notes = add_whole_object(annotation, image, settings.fill_rule(), drawn.shapes);
      if (notes.short_rings != 0)
        warn(warnings, "annotation {} has a ring of fewer than three points, which is left out",
             annotation.id);
      if (!notes.drawn) continue;
      const ShapesView shapes = drawn.shapes.view();
      const std::size_t shape = drawn.objects.size();
      if (format.format == LabelFormat::labelme && shapes.rings(shape).empty() &&
          shapes.toggles_of(shape).empty())
        warn(warnings, "shape {} covers no pixel of the image of {}x{}", annotation.id, image.width,
             image.height);
      check_drawable(annotation, object.mask_class);
      drawn.objects.push_back(object);
      --drawn.skipped;
      extent.add(drawn.shapes, annotation.id);
    } catch (const InputError& error) {
      fail("{} {}: {}", format.object_noun, annotation.id, error.what());
    }
  }
  const auto is_object = [](const DrawnObject& object) { return object.use() == ClassUse::object; };
  if (has_ignored_pixels && !settings.has_class_file() && std::ranges::none_of(drawn.objects, is_object))
    hint(warnings,
         "it has only background and ignore; if 255 marks its objects, give `classes` a file with {{\"255\": "
         "1}}");
  extent.add_warnings(warnings);
  drawn.outside = extent.outside();
  return drawn;
}

}  // namespace tensorprep
