#pragma once

#include <string>

#include "lib/codecs/labels/label_file.hpp"
#include "lib/recipes/image/recipe_settings.hpp"
#include "tensorprep/masks.hpp"

namespace tensorprep {

enum class MaskMode { semantic, binary, instance, objects, targets };
enum class Overlap { smallest, last, score, ignore };
enum class Crowd { draw, ignore, skip };
enum class MaskNaming { file, id };
enum class Nearest { centre, opencv, pillow };

constexpr std::string_view kUltralyticsSegPreset = "ultralytics-seg";

struct MaskSettings {
  /// It is set once the labels have been looked at. The defaults of `fill` and `overlap` are its tool's.
  std::optional<LabelFormat> format;
  std::optional<Fill> fill;
  std::optional<Overlap> overlap;
  std::optional<std::string> images;
  std::optional<std::string> names;
  std::optional<std::string> panoptic_folder;

  MaskMode mode = MaskMode::semantic;
  std::string classes = "contiguous";  ///< That, "raw", or a file's path.
  int background = 0;
  std::vector<std::string> only_classes;
  Crowd crowd = Crowd::draw;
  std::optional<std::string> annotations;
  std::optional<double> min_score;
  MaskNaming naming = MaskNaming::file;
  std::int64_t max_pixels = kDefaultMaxPixels;

  /// The settings of the pictures, of which only the geometry and the reading of EXIF tags count.
  ImageRecipeSettings pictures;
  bool is_placed = false;  ///< Masks take that geometry. Otherwise they stay as they are drawn.
  bool is_ultralytics_seg = false;
  Nearest nearest = Nearest::centre;
  std::optional<int> pad_value;  ///< It defaults to the background.
  bool palette = false;

  TargetSettings target;
  std::optional<std::string> boxes;

  [[nodiscard]] bool has_class_file() const { return classes != "contiguous" && classes != "raw"; }
  [[nodiscard]] bool has_ignore() const { return mode == MaskMode::semantic || mode == MaskMode::instance; }
  [[nodiscard]] const LabelFormatTraits& traits() const {
    return traits_of(format.value_or(LabelFormat::coco));
  }
  [[nodiscard]] Fill fill_rule() const { return fill.value_or(traits().fill); }
  [[nodiscard]] Overlap overlap_rule() const {
    return overlap.value_or(traits().draws_in_file_order ? Overlap::last : Overlap::smallest);
  }
};

}  // namespace tensorprep
