#pragma once

#include "lib/recipes/mask/class_table.hpp"

namespace tensorprep {

struct DrawnObject : ObjectInImage {
  const MaskClass*
      mask_class;  ///< Null for an unknown category, which only a mask of class values must refuse.
};

/// The objects of one image that pass the filters. Object i is shape i.
struct DrawnObjects {
  Shapes shapes;
  std::vector<DrawnObject> objects;
  std::size_t skipped = 0;
  std::size_t outside = 0;  ///< Objects whose polygons lie wholly outside the image.
};

/// Decides which of an image's objects are drawn, and reads their shapes.
class ObjectPicker {
 public:
  ObjectPicker(MaskSettings mask_settings, ClassTable class_table)
      : settings(std::move(mask_settings)), classes(std::move(class_table)) {}

  /// The objects last for as long as `labels` does. @throws InputError naming a bad annotation.
  DrawnObjects pick(const Labels& labels, Warnings& warnings) const;

  MaskSettings settings;
  ClassTable classes;

 private:
  bool passes_filters(const LabelledObject& annotation, const MaskClass* mask_class,
                      Warnings& warnings) const;
  void check_drawable(const LabelledObject& annotation, const MaskClass* mask_class) const;
};

}  // namespace tensorprep
