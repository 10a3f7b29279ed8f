#pragma once

#include "lib/recipes/mask/mask_recipe.hpp"

namespace tensorprep {

/// What the tasks of a `MaskRecipe` share: the image's size, the rows that its picture gives, and the way
/// from pixels to a result. Unless a subclass joins a batch, it runs on the CPU.
class MaskTask : public Task {
 public:
  /// @throws InputError
  MaskTask(const MaskRecipe& recipe, const Sample& sample, const Planning& planning);

  [[nodiscard]] std::uint64_t memory() const override;
  void join(GpuBatch& /*batch*/) override { needs_cpu = true; }

 protected:
  MaskReport& report() { return std::get<MaskReport>(result.report); }

  /// Gives the result's array its shape. `canvases_` must be final.
  void describe_array();

  /// Sets `drawn_`, and counts its objects.
  void pick_objects();

  /// The canvases of all rows, from a mask as it was drawn.
  [[nodiscard]] Bytes placed(const Bytes& mask) const;

  /// Turns such canvases into the array, or adds a file for each.
  void take_rows(const Bytes& pixels);

  [[nodiscard]] std::size_t bytes_of(Size size) const;
  [[nodiscard]] ArrayInfo mask_info(Size size) const;

  const MaskRecipe& recipe_;
  const MaskSettings& settings_;
  std::shared_ptr<const Labels> labels_;
  Size size_;
  std::optional<RowPlan> rows_;  // None if the mask stays as it is drawn.
  std::vector<Size> canvases_;
  DrawnObjects drawn_;
};

/// All of an image's objects in one mask.
std::unique_ptr<Task> plan_scene(const MaskRecipe& recipe, const Sample& sample, const Planning& planning);

/// A PNG file for each object, in which the object is 255 and the rest 0.
std::unique_ptr<Task> plan_object_files(const MaskRecipe& recipe, const Sample& sample,
                                        const Planning& planning);

/// The instance mask that Ultralytics' validation loader makes of YOLO's labels.
std::unique_ptr<Task> plan_ultralytics_mask(const MaskRecipe& recipe, const Sample& sample,
                                            const Planning& planning);

}  // namespace tensorprep
