#pragma once

// Resize, pad or crop, convert and lay out, in one pass over the output.

#include <span>

#include "kernels/image/plan.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

void render_image_cpu(const ImageWork& work, const Encoding& encoding);

/// Sources and outputs are device memory. Enqueues the batch and returns without waiting.
void render_images_cuda(std::span<const ImageWork> batch, const Encoding& encoding, Workspace& workspace);

}  // namespace tensorprep
