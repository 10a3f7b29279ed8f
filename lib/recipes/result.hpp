#pragma once

// What a recipe makes of one sample.

#include "kernels/mask/plan.hpp"
#include "kernels/voxel/plan.hpp"
#include "lib/codecs/labels/labels.hpp"
#include "lib/codecs/tensor/array.hpp"
#include "tensorprep/recipe.hpp"

namespace tensorprep {

enum class JpegRoute { none, gpu, cpu, libjpeg };

struct ImageReport : ImageFacts {
  bool was_cut = false;  ///< Into slices or boxes, of which there may be any number.
  bool was_augmented = false;
  std::size_t pictures = 1;  ///< What a model takes it for: one picture, or one for each slice or box.
  JpegRoute jpeg_route = JpegRoute::none;
};

struct CloudReport : CloudFacts {
  std::optional<VoxelGrid> fitted_grid;  ///< Only if the grid was fitted to this cloud.
  /// The points that a camera or a sweep rule took away before `counts` began, if the run has either.
  std::optional<std::int32_t> cropped;
  std::optional<std::array<double, 3>> origin;  ///< Only if it was found from this cloud.
};

/// What becomes of a class's objects.
enum class ClassUse : std::uint8_t { object, background, ignore, left_out };

struct MaskClass {
  LabelId id;
  std::string name;
  int value = 0;  ///< It means nothing for a class that is ignored or left out.
  ClassUse use = ClassUse::object;
  bool is_unmapped = false;  ///< Wanted, but not in the file of values.
  bool is_listed = true;     ///< The legend has it, unless it is left out.
};

/// An object that has a number of its own in a mask, or a file or a target of its own.
struct Instance {
  LabelId annotation_id;
  LabelId category_id;
  const MaskClass* mask_class;  ///< The recipe's own, or null if the category is unknown.
  LayerResult extent;           ///< Of all its pixels in the source image, covered or not.
};

/// An object that can be drawn as a target, and the box to draw it in.
struct TargetRow {
  std::int32_t number;
  Size image;
  BoxCorners box;
};

struct MaskReport {
  LabelId image_id;
  Size size;
  std::size_t objects = 0;
  std::size_t skipped = 0;
  std::size_t hidden = 0;             ///< Objects that others cover completely.
  std::string picture;                ///< Empty unless the labels were paired with one.
  int orientation = 1;                ///< The picture's EXIF value that is applied.
  std::vector<PlacedRegion> regions;  ///< One for each row, unless the mask is just as it was drawn.
  bool was_cut = false;
  bool was_augmented = false;
  std::optional<std::vector<Instance>> instances;
  std::optional<std::vector<TargetRow>> targets;
};

/// The public facts, and those that only the manifest and the summary use.
using Report = std::variant<std::monostate, ImageReport, CloudReport, MaskReport>;

/// A PNG file. Masks are encoded as they are drawn, because an image may have hundreds.
struct EncodedFile {
  ArrayInfo info;
  std::string bytes;
};

struct Result {
  Report report;
  Warnings warnings;
  std::vector<Array> arrays;  ///< The first axis of each counts the sample's rows.
  std::vector<EncodedFile> files;
};

/// What all results of a recipe have in common.
struct ResultLayout {
  std::vector<std::string> arrays;  ///< Their names.
  /// The rows of samples that share a tensor are padded to the largest among them, which the plan must then
  /// be told.
  bool pads_rows = false;
  /// The array whose first column says to which sample of a batch or a stack each row belongs.
  std::optional<std::size_t> numbered_array;
  bool has_many_files = false;        ///< A result is any number of files, and not exactly one.
  std::size_t first_file_number = 1;  ///< Objects count from 1, and a picture's rows from 0.
  bool files_are_masks = true;
  std::string stacking_advice;  ///< The settings that would give all rows the same shape.
  std::string legend;           ///< The text of a file that explains the values, if they need one.
};

}  // namespace tensorprep
