#pragma once

// Mask R-CNN's training targets: each polygon object is scaled so that a box fills a small square,
// then filled by pycocotools' rule. The inputs are never changed.

#include <span>

#include "tensorprep/error.hpp"
#include "tensorprep/stream.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

struct TargetSettings {
  int size = 28;  ///< The side of each target, from 1 to 16384.
  TargetRule rule = TargetRule::maskrcnn;
};

/// Writes `[boxes, size, size]` values, 0.0 or 1.0. Runs on the CPU's cores, in host memory.
/// @throws Error, before anything is written, if the lists disagree, a value is not finite, or `out` is too
/// small.
void draw_targets(const PolygonsView& polygons, const BoxesView& boxes, const TargetSettings& settings,
                  std::span<float> out);

/// Gives the same bytes on the GPU. `out` is device memory; host lists are copied before this returns.
/// Enqueues on `stream` and returns without waiting, so the contents of device lists are not checked:
/// an index that points past its list gives an empty ring or object, and a value that is not finite a
/// meaningless target.
/// @throws Error as above, before any launch; DeviceError if CUDA fails.
void draw_targets(const PolygonsView& polygons, const BoxesView& boxes, const TargetSettings& settings,
                  std::span<float> out, Scratch& scratch, Stream stream);

}  // namespace tensorprep
