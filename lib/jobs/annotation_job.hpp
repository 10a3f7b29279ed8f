#pragma once

#include "kernels/mask/shapes.hpp"
#include "lib/jobs/annotation_source.hpp"
#include "lib/jobs/class_table.hpp"

namespace tensorprep {

struct DrawnObject {
  const CocoAnnotation* annotation;
  const MaskClass* mask_class;
};

/// The objects of one image that pass the filters. Object i is shape i.
struct ImageObjects {
  Shapes shapes;
  std::vector<DrawnObject> objects;
  std::size_t skipped = 0;
};

/// What the mask and target jobs share: an item for each image of the annotation files.
class AnnotationJob : public Job {
 public:
  struct ImagePlace {
    const AnnotationSource* source = nullptr;  ///< Null for a file that could not be read.
    std::size_t image = 0;
  };

  AnnotationJob(MaskSettings mask_settings, const RunOptions& options, const Destination& destination);

  [[nodiscard]] std::string stamp(std::size_t index) const override {
    return places[index].source->stamp + dataset_stamp_;
  }

  [[nodiscard]] std::string describe_tally(Tally tally) const override {
    return fmt::format("{} objects drawn, {} skipped", tally[0], tally[1]);
  }

  /// @throws Error if the image has no size, or too many pixels.
  [[nodiscard]] Size image_size(std::size_t index) const;

  /// Adds warnings and the facts about the image and its counts to `result`. @throws Error naming a bad
  /// annotation.
  ImageObjects read_objects(std::size_t index, Result& result) const;

  MaskSettings settings;
  std::vector<std::optional<AnnotationSource>> sources;
  std::vector<ImagePlace> places;  ///< For each item.
  std::optional<ClassTable> classes;

 private:
  /// Null if the annotation is filtered out.
  const MaskClass* class_to_draw(const CocoAnnotation& annotation, Warnings& warnings) const;

  std::string dataset_stamp_;
};

}  // namespace tensorprep
