#pragma once

#include "kernels/mask/plan.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

/// Paints one scene, and fills the entries of `results` that belong to its layers.
void paint_scene_cpu(const ShapesView& shapes, std::span<const Layer> layers, const Scene& scene,
                     const PaintPlan& plan, std::span<LayerResult> results);

/// `shapes`, each scene's `out` and `results` are device memory. Scenes list all layers, in order.
void paint_scenes_cuda(const ShapesView& shapes, std::span<const Layer> layers, std::span<const Scene> scenes,
                       const PaintPlan& plan, LayerResult* results, Workspace& workspace);

/// Writes the targets of boxes [`range.begin`, `range.end`) to their places in `out`.
void draw_targets_cpu(const ShapesView& shapes, const BoxesView& boxes, IndexRange range,
                      const TargetPlan& plan, float* out);

/// All memory is the device's. Enqueues the batch and returns without waiting.
void draw_targets_cuda(const ShapesView& shapes, const BoxesView& boxes, const TargetPlan& plan, float* out,
                       Workspace& workspace);

}  // namespace tensorprep
