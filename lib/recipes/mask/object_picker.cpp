#include "lib/recipes/mask/object_picker.hpp"

#include "lib/recipes/mask/polygon_extent.hpp"

namespace tensorprep {

bool ObjectPicker::passes_filters(const LabelledObject& annotation, const MaskClass* mask_class,
                                  Warnings& warnings) const {
  if (annotation.is_crowd && settings.crowd == Crowd::skip) return false;
  if (settings.min_score && !annotation.has_score)
    warn(warnings, "annotation {} has no score, so `min-score` keeps it", annotation.id);
  if (settings.min_score && annotation.has_score && annotation.score < *settings.min_score) return false;
  if (mask_class == nullptr) return settings.only_classes.empty();
  if (mask_class->is_unmapped) {
    warn(warnings, "class '{}' is not in {}, so annotation {} is not drawn", mask_class->name,
         settings.classes, annotation.id)
        .subject = mask_class->name;
  }
  return mask_class->value != 0;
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

DrawnObjects ObjectPicker::pick(const Labels& labels, Warnings& warnings) const {
  const std::vector<ObjectInImage> all = labels.read(warnings);
  DrawnObjects drawn;
  PolygonExtent extent(labels.size);
  for (const ObjectInImage& entry : all) {
    const LabelledObject& annotation = *entry.object;
    if (annotation.repeats_an_id) warn(warnings, "annotation id {} is used more than once", annotation.id);
    try {
      const MaskClass* mask_class = classes.find(annotation.category);
      if (!passes_filters(annotation, mask_class, warnings)) continue;
      const OutlineNotes notes = annotation.outline.add_to(drawn.shapes, labels.size);
      if (notes.short_rings != 0)
        warn(warnings, "annotation {} has a ring of fewer than three points, which is left out",
             annotation.id);
      if (!notes.drawn) continue;
      check_drawable(annotation, mask_class);
      drawn.objects.push_back({entry, mask_class});
      extent.add(drawn.shapes, annotation.id);
    } catch (const InputError& error) {
      fail("annotation {}: {}", annotation.id, error.what());
    }
  }
  extent.add_warnings(warnings);
  drawn.outside = extent.outside();
  drawn.skipped = all.size() - drawn.objects.size();
  return drawn;
}

}  // namespace tensorprep
