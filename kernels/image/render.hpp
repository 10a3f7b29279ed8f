#pragma once

// Resize, pad or crop, convert and lay out, in one pass over the output.

#include <functional>
#include <span>

#include "kernels/image/plan.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

void render_image_cpu(const ImageWork& work, const Encoding& encoding);

/// Enqueues kernels and nothing else, so it can be called many times, and while a stream is being captured.
using ImageLaunch = std::function<void(Stream)>;

/// Uploads a batch's plans on the workspace's stream. Sources and outputs are device memory. The launch is
/// valid for as long as the workspace lives.
ImageLaunch prepare_images_cuda(std::span<const ImageWork> batch, const Encoding& encoding,
                                Workspace& workspace);

}  // namespace tensorprep
