#pragma once

#include "kernels/mask/shapes.hpp"
#include "lib/recipes/recipe.hpp"

namespace tensorprep {

/// What is to be painted for one image.
struct LayeredImage {
  const Shapes& shapes;
  std::span<const Layer> layers;
  Size size;
};

/// Paints all masks of a batch on the GPU, a bounded number of bytes at a time. `take` gets the number of
/// each image and its pixels, in order; they last until it returns. The results of all layers come
/// back, image after image.
std::vector<LayerResult> paint_on_gpu(
    std::span<const LayeredImage> images, const PaintPlan& plan, const GpuBatch& batch,
    const std::function<void(std::size_t, std::span<const std::byte>)>& take);

}  // namespace tensorprep
