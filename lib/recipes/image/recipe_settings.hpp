#pragma once

// All settings of the image recipe. The public `ImageSettings` has those of the calls that take pixels.

#include "kernels/image/plan.hpp"
#include "lib/codecs/image/image_file.hpp"
#include "lib/codecs/tensor/array.hpp"
#include "lib/recipes/rule_call.hpp"

namespace tensorprep {

/// An array that a model takes beside the pixels, such as a mask of the padding.
struct SideArray {
  std::string name;
  std::string kind;
  Element element = Element::i64;
};

struct Augmentation {
  bool crops = false;
  std::array<float, 2> crop_scale{0.08F, 1};  ///< The least and the largest share of the picture's area.
  bool flips = false;
  std::int64_t seed = 0;
  std::int64_t epoch = 0;

  [[nodiscard]] bool is_on() const { return crops || flips; }
};

struct ImageRecipeSettings {
  ImageSettings image;

  std::optional<Size> tile;
  double tile_overlap = 0.2;
  /// The source reads this file, and gives each sample its boxes as regions. They are clipped to the picture,
  /// and a sample without any has no rows.
  std::optional<std::string> boxes;
  bool boxes_are_given = false;  ///< There is no such file, since a caller in memory gives the boxes.
  double box_margin = 0;
  Augmentation augmentation;

  RuleCall size_rule;  ///< Under a rule, `size` is what the rule aims at, and is no letterbox's canvas.
  std::optional<Size> pad_to;
  RuleCall views;              ///< Makes several rows of a picture, or takes it through several resizes.
  std::vector<Size> canvases;  ///< Those that the views may choose from.

  std::optional<double> multiplier_f64;  ///< Replaces `image.multiplier`, which is then its nearest f32.
  std::array<float, 3> second_std{1, 1, 1};

  RuleCall patches;
  bool nests = false;  ///< A picture's rows lie along an axis of their own.
  /// If this is not set, a stack or a picture's regions under `pad_to_largest` have the array `pixel_mask`.
  std::optional<std::vector<SideArray>> side_arrays;
  std::string tensor_name = "images";
  bool stacks = true;           ///< Whether results share a tensor, and so their padding.
  bool makes_pictures = false;  ///< Each row becomes a PNG file. See `as_pictures`.

  bool arrays_are_bgr = false;
  bool own_jpeg_decoder = true;
  std::int64_t max_pixels = kDefaultMaxPixels;
  Alpha alpha = Alpha::drop;
  FrameReading frames;

  [[nodiscard]] bool cuts_regions() const { return tile || boxes; }

  /// Such a conversion exists only as a table of the 256 levels.
  [[nodiscard]] bool converts_by_table() const {
    return image.dtype != DType::u8 && (multiplier_f64 || second_std != std::array<float, 3>{1, 1, 1});
  }
};

inline ImageReading reading_of(const ImageRecipeSettings& settings) {
  return {settings.image.loader, settings.image.apply_exif,
          settings.max_pixels,   settings.arrays_are_bgr,
          settings.alpha,        settings.frames};
}

/// @throws SettingError naming the first setting that is out of range or contradicts another.
void validate(const ImageRecipeSettings& settings);

/// The same geometry, with the 8-bit pixels of each row as a PNG file in place of the arrays.
/// @throws SettingError if the rows are no pictures.
ImageRecipeSettings as_pictures(ImageRecipeSettings settings);

Encoding encoding_of(const ImageRecipeSettings& settings);

}  // namespace tensorprep
