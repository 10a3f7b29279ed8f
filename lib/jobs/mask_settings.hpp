#pragma once

#include "lib/batch/destination.hpp"
#include "lib/common/limits.hpp"
#include "tensorprep/image.hpp"
#include "tensorprep/masks.hpp"

namespace tensorprep {

enum class MaskMode { semantic, binary, instance, objects, targets };
enum class Overlap { smallest, last, score, ignore };
enum class Crowd { draw, ignore, skip };

struct MaskSettings {
  MaskMode mode = MaskMode::semantic;
  std::string classes = "contiguous";  ///< That, "raw", or a file's path.
  std::vector<std::string> only_classes;
  Overlap overlap = Overlap::smallest;
  Crowd crowd = Crowd::draw;
  std::optional<std::string> annotations;
  std::optional<double> min_score;
  std::int64_t most_pixels = kDefaultMostPixels;

  std::optional<ImageSettings> letterbox;
  int pad_value = 0;
  bool palette = false;

  TargetSettings target;
  std::optional<std::string> boxes;
};

/// The jobs of `masks`, with their annotation files read: for `targets`, and for every other mode.
std::unique_ptr<Job> make_target_job(const MaskSettings& settings, const RunOptions& options,
                                     const Destination& destination);
std::unique_ptr<Job> make_mask_job(const MaskSettings& settings, const RunOptions& options,
                                   const Destination& destination);

}  // namespace tensorprep
