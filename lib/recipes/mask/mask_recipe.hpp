#pragma once

#include "lib/codecs/image/png_writer.hpp"
#include "lib/recipes/mask/mask_rows.hpp"
#include "lib/recipes/mask/object_picker.hpp"
#include "lib/recipes/recipe.hpp"

namespace tensorprep {

/// The recipe of every mode but `targets`. Its samples have `labels`, and may have their picture as content.
class MaskRecipe : public Recipe {
 public:
  /// A mask is an array, or with `as_png` a file. With `stacks`, masks share a tensor, and so their padding.
  /// @throws SettingError if the settings do not suit the classes or the kind of result.
  MaskRecipe(ObjectPicker object_picker, bool as_png, bool stacks);

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const override;

  [[nodiscard]] std::uint16_t ignore_value() const { return paint.contested_value; }
  [[nodiscard]] PngPixels png_pixels() const;

  ObjectPicker picker;
  const MaskSettings& settings = picker.settings;
  bool encodes_png;
  PaintPlan paint;
  MaskSampling sampling;

 private:
  [[nodiscard]] std::string classes_json() const;
};

}  // namespace tensorprep
