#pragma once

// Sequential JPEG to libjpeg-turbo's pixels.

#include <span>

#include "kernels/jpeg/plan.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

/// Writes packed grey or RGBA rows, as they are stored. Returns false if libjpeg must judge the file.
bool decode_jpeg_cpu(const JpegPlan& plan, std::uint8_t* pixels);

struct DecodedJpegs {
  std::vector<ImageView> pictures;  ///< Upright, grey or RGBA, in the workspace's memory.
  /// On the device, one for each: not zero if the picture is worthless, and libjpeg must judge the file.
  const std::uint32_t* declined = nullptr;
};

/// Enqueues a batch of at most 65,535, and returns without waiting.
DecodedJpegs decode_jpegs_cuda(std::span<const JpegPlan* const> plans, Workspace& workspace);

}  // namespace tensorprep
