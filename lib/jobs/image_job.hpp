#pragma once

#include "lib/batch/destination.hpp"
#include "lib/common/limits.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

struct ImageJobSettings {
  ImageSettings image;
  std::string tensor_name = "images";
  bool arrays_are_bgr = false;
  bool own_jpeg_decoder = true;
  std::int64_t max_pixels = kDefaultMaxPixels;
};

/// The job of `letterbox` and `normalize`, with its inputs found.
std::unique_ptr<Job> make_image_job(const ImageJobSettings& settings, const RunOptions& options,
                                    const Destination& destination);

}  // namespace tensorprep
