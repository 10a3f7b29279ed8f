#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/host_device.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

struct IndexRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] TENSORPREP_HOST_DEVICE bool empty() const { return begin >= end; }
};

/// Entry `index` of a list of starts. It is kept below `limit`, as lists on the GPU cannot be checked first.
TENSORPREP_HOST_DEVICE inline IndexRange range_at(std::span<const std::uint32_t> starts, std::size_t index,
                                                  std::size_t limit) {
  if (index + 1 >= starts.size()) return {};
  const auto end = static_cast<std::uint32_t>(std::min<std::size_t>(starts[index + 1], limit));
  return {std::min(starts[index], end), end};
}

/// Objects, each made of rings or of runs. Without any runs, the last three lists may be empty.
struct ShapesView {
  PolygonsView polygons;
  std::span<const std::uint32_t> toggles;        ///< Ascending column-major pixels where runs start and end.
  std::span<const std::uint32_t> toggle_starts;  ///< The first toggle of each object.
  std::span<const Size> image_sizes;             ///< Of each object.

  [[nodiscard]] TENSORPREP_HOST_DEVICE IndexRange rings(std::size_t object) const {
    return range_at(polygons.object_starts, object, polygons.ring_starts.size());
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE IndexRange vertices(std::size_t ring) const {
    return range_at(polygons.ring_starts, ring, polygons.coordinates.size() / 2);
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::span<const std::uint32_t> toggles_of(std::size_t object) const {
    const IndexRange range = range_at(toggle_starts, object, toggles.size());
    return {toggles.data() + range.begin, range.end - range.begin};
  }
};

/// One object to paint.
struct Layer {
  std::uint32_t object = 0;
  std::uint16_t value = 0;
  bool underlay = false;  ///< Lies below all layers that are not, and contests no pixel.
};

/// One mask: a range of the batch's layers, on the plan's background.
struct Scene {
  Size size;
  IndexRange layers;
  void* out = nullptr;
};

enum class Stacking {
  last_on_top,
  smallest_on_top,  ///< On a tie, the later one.
  contested,        ///< A pixel that two layers cover gets `contested_value`.
};

/// Whose rule fills rings. Runs are the same under all.
enum class Fill : std::uint8_t { pycocotools, pillow, opencv };

struct PaintPlan {
  int pixel_bytes = 1;
  Stacking stacking = Stacking::smallest_on_top;
  std::uint16_t contested_value = 0;
  Fill fill = Fill::pycocotools;
  std::uint16_t background = 0;  ///< The value of pixels that no layer covers.
};

/// Pixels [left, right) by [top, bottom), outside which an object has none.
struct Bounds {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] TENSORPREP_HOST_DEVICE bool empty() const { return left >= right || top >= bottom; }
};

/// What painting found out about a layer.
struct LayerResult {
  std::uint32_t area = 0;
  std::uint32_t visible = 0;  ///< 1 if any pixel has its value through it.
  Bounds box;  ///< The tight box of its own pixels, hidden ones included. All zero if it has none.
};

/// Sorts ascending from the top layer down.
TENSORPREP_HOST_DEVICE inline std::uint64_t depth_key(const PaintPlan& plan, const Layer& layer,
                                                      std::uint32_t area, std::uint32_t index) {
  const std::uint64_t size = plan.stacking == Stacking::smallest_on_top ? area : 0;
  return (layer.underlay ? std::uint64_t{1} << 63 : 0) | size << 31 | (0x7fffffffU - index);
}

struct TargetPlan {
  int size = 28;
  TargetRule rule = TargetRule::maskrcnn;
};

}  // namespace tensorprep
