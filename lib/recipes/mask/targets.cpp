// The public calls: everything is checked, and only then does a back end start.

#include "lib/recipes/mask/targets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/mask/masks.hpp"
#include "kernels/mask/shapes.hpp"
#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

constexpr int kLargestTarget = 1 << 14;
constexpr std::size_t kBoxesPerTask = 256;

void check_starts(const char* name, std::span<const std::uint32_t> starts, std::size_t total) {
  require(std::is_sorted(starts.begin(), starts.end()), "{} must not decrease", name);
  require(starts.back() <= total, "{} ends at {}, past the {} that there are", name, starts.back(), total);
}

/// Returns the number of boxes.
std::size_t check(const PolygonsView& polygons, const BoxesView& boxes, const TargetPlan& plan,
                  std::span<float> out) {
  require(polygons.coordinates.size() % 2 == 0, "coordinates must be x, y pairs");
  require(!polygons.ring_starts.empty() && !polygons.object_starts.empty(),
          "ring_starts and object_starts must end with their totals");
  require(boxes.corners.size() % 4 == 0, "each box must have four corners' coordinates");
  const std::size_t count = boxes.corners.size() / 4;
  const std::size_t objects = polygons.object_starts.size() - 1;
  const std::size_t named = boxes.objects.empty() ? objects : boxes.objects.size();
  require(count == named || count == 0, "there are {} boxes for {} objects", count, named);
  require(count <= std::numeric_limits<std::int32_t>::max(), "{} boxes are too many for one call", count);
  const std::size_t values = count * plan.size * plan.size;
  require<SettingError>(out.size() >= values, "the output needs {} values and has {}", values, out.size());
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (polygons.memory == Memory::host) {
    require(std::ranges::all_of(polygons.coordinates, is_finite), "coordinates must be finite");
    check_starts("ring_starts", polygons.ring_starts, polygons.coordinates.size() / 2);
    check_starts("object_starts", polygons.object_starts, polygons.ring_starts.size() - 1);
  }
  if (boxes.memory == Memory::host) {
    require(std::ranges::all_of(boxes.corners, is_finite), "corners must be finite");
    for (const std::uint32_t object : boxes.objects)
      require(object < objects, "a box names object {} of {}", object, objects);
  }
  return count;
}

}  // namespace

TargetPlan plan_targets(const TargetSettings& settings) {
  require<SettingError>(settings.size >= 1 && settings.size <= kLargestTarget,
                        "mask-size must be from 1 to {}", kLargestTarget);
  return {settings.size, settings.rule};
}

void draw_targets(const PolygonsView& polygons, const BoxesView& boxes, const TargetSettings& settings,
                  std::span<float> out) {
  require(polygons.memory == Memory::host && boxes.memory == Memory::host,
          "lists in device memory need the call that takes a stream");
  const TargetPlan plan = plan_targets(settings);
  const std::size_t count = check(polygons, boxes, plan, out);
  for_each_index(ceil_div(count, kBoxesPerTask), [&](std::size_t task) {
    const IndexRange range{static_cast<std::uint32_t>(task * kBoxesPerTask),
                           static_cast<std::uint32_t>(std::min(count, (task + 1) * kBoxesPerTask))};
    draw_targets_cpu({polygons}, boxes, range, plan, out.data());
  });
}

void draw_targets(const PolygonsView& polygons, const BoxesView& boxes, const TargetSettings& settings,
                  std::span<float> out, Scratch& scratch, Stream stream) {
  const TargetPlan plan = plan_targets(settings);
  check(polygons, boxes, plan, out);
  Workspace workspace(scratch, stream);
  draw_targets_cuda(on_device(ShapesView{polygons}, workspace), on_device(boxes, workspace), plan, out.data(),
                    workspace);
}

}  // namespace tensorprep
