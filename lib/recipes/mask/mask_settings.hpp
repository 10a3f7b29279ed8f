#pragma once

#include <string>

#include "lib/common/limits.hpp"
#include "tensorprep/image.hpp"
#include "tensorprep/masks.hpp"

namespace tensorprep {

enum class MaskMode { semantic, binary, instance, objects, targets };
enum class Overlap { smallest, last, score, ignore };
enum class Crowd { draw, ignore, skip };
enum class MaskNaming { file, id };

struct MaskSettings {
  MaskMode mode = MaskMode::semantic;
  std::string classes = "contiguous";  ///< That, "raw", or a file's path.
  std::vector<std::string> only_classes;
  Overlap overlap = Overlap::smallest;
  Crowd crowd = Crowd::draw;
  std::optional<std::string> annotations;
  std::optional<double> min_score;
  MaskNaming naming = MaskNaming::file;
  std::int64_t max_pixels = kDefaultMaxPixels;

  std::optional<ImageSettings> letterbox;
  int pad_value = 0;
  bool palette = false;

  TargetSettings target;
  std::optional<std::string> boxes;

  [[nodiscard]] bool has_class_file() const { return classes != "contiguous" && classes != "raw"; }
};

}  // namespace tensorprep
