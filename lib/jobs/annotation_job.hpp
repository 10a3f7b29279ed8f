#pragma once

#include "kernels/mask/shapes.hpp"
#include "lib/jobs/annotation_source.hpp"
#include "lib/jobs/class_table.hpp"

namespace tensorprep {

struct DrawnObject {
  const CocoAnnotation* annotation;
  const MaskClass*
      mask_class;  ///< Null for an unknown category, which only a mask of class values must refuse.
};

/// The objects of one image that pass the filters. Object i is shape i.
struct ImageObjects {
  Shapes shapes;
  std::vector<DrawnObject> objects;
  std::size_t skipped = 0;
  std::size_t outside = 0;  ///< Objects whose polygons lie wholly outside the image.
};

/// What the mask and target jobs share: an item for each image of the annotation files.
class AnnotationJob : public Job {
 public:
  struct ImagePlace {
    const AnnotationSource* source = nullptr;  ///< Null for a file that could not be read.
    std::size_t image = 0;
  };

  AnnotationJob(MaskSettings mask_settings, const RunOptions& options, const Destination& destination);

  [[nodiscard]] InputStamp stamp(std::size_t index) const override;

  [[nodiscard]] std::string naming_advice(std::size_t first, std::size_t second) const override;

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
  [[nodiscard]] const CocoImage& image_of(std::size_t index) const {
    return places[index].source->coco.images[places[index].image];
  }

  bool passes_filters(const CocoAnnotation& annotation, const MaskClass* mask_class,
                      Warnings& warnings) const;
  void check_drawable(const CocoAnnotation& annotation, const MaskClass* mask_class) const;

  InputStamp dataset_stamp_;
};

/// The jobs of `masks`, with their annotation files read: for `targets`, and for every other mode.
std::unique_ptr<AnnotationJob> make_target_job(const MaskSettings& settings, const RunOptions& options,
                                               const Destination& destination);
std::unique_ptr<AnnotationJob> make_mask_job(const MaskSettings& settings, const RunOptions& options,
                                             const Destination& destination);

}  // namespace tensorprep
