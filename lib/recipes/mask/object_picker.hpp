#pragma once

#include "lib/recipes/mask/class_table.hpp"

namespace tensorprep {

struct DrawnObject : ObjectInImage {
  /// Null for an unknown category of COCO's, which only a mask of class values must refuse.
  const MaskClass* mask_class;

  [[nodiscard]] ClassUse use() const { return mask_class == nullptr ? ClassUse::object : mask_class->use; }
  [[nodiscard]] Instance instance(const LayerResult& extent) const {
    return {object->id, object->category, mask_class, extent};
  }
};

/// The objects of one image that pass the filters. Object i is shape i.
struct DrawnObjects {
  Shapes shapes;
  std::vector<DrawnObject> objects;
  std::size_t skipped = 0;
  std::size_t outside = 0;  ///< Objects whose polygons lie wholly outside the image.
};

/// Adds one shape, which is the union of all the object's outlines. @throws InputError
OutlineNotes add_whole_object(const LabelledObject& object, Size image, Fill fill, Shapes& shapes);

/// Draws each object on its own, for its area and its box.
std::vector<Instance> measured_instances(const DrawnObjects& drawn, Size image, Fill fill);

/// Decides which of an image's objects are drawn, and reads their shapes.
class ObjectPicker {
 public:
  ObjectPicker(MaskSettings mask_settings, std::shared_ptr<const ClassTable> class_table)
      : settings(std::move(mask_settings)), classes(std::move(class_table)) {}

  /// The objects last for as long as `labels` does. @throws InputError naming a bad annotation.
  DrawnObjects pick(const Labels& labels, Size image, Warnings& warnings) const;

  /// @throws InputError if its class is unknown, and its format has no room for that.
  bool passes_filters(const LabelledObject& annotation, const MaskClass* mask_class,
                      Warnings& warnings) const;

  MaskSettings settings;
  std::shared_ptr<const ClassTable> classes;

 private:
  void check_drawable(const LabelledObject& annotation, const MaskClass* mask_class) const;
};

}  // namespace tensorprep
