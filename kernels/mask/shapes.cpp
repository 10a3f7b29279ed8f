#include "kernels/mask/shapes.hpp"

namespace tensorprep {
namespace {

void append_starts(std::vector<std::uint32_t>& starts, const std::vector<std::uint32_t>& more) {
  const std::uint32_t total = starts.back();
  for (const std::uint32_t start : std::span(more).subspan(1)) starts.push_back(total + start);
}

}  // namespace

std::uint32_t Shapes::end_object(Size image) {
  object_starts.push_back(static_cast<std::uint32_t>(ring_starts.size() - 1));
  toggle_starts.push_back(static_cast<std::uint32_t>(toggles.size()));
  image_sizes.push_back(image);
  return object_count() - 1;
}

std::uint32_t Shapes::append(const Shapes& other) {
  const std::uint32_t first = object_count();
  coordinates.insert(coordinates.end(), other.coordinates.begin(), other.coordinates.end());
  toggles.insert(toggles.end(), other.toggles.begin(), other.toggles.end());
  image_sizes.insert(image_sizes.end(), other.image_sizes.begin(), other.image_sizes.end());
  append_starts(ring_starts, other.ring_starts);
  append_starts(object_starts, other.object_starts);
  append_starts(toggle_starts, other.toggle_starts);
  return first;
}

ShapesView on_device(const ShapesView& shapes, Workspace& workspace) {
  const auto place = [&](auto list) { return workspace.on_device(list, shapes.polygons.memory); };
  return {{place(shapes.polygons.coordinates), place(shapes.polygons.ring_starts),
           place(shapes.polygons.object_starts), Memory::device},
          place(shapes.toggles),
          place(shapes.toggle_starts),
          place(shapes.image_sizes)};
}

BoxesView on_device(const BoxesView& boxes, Workspace& workspace) {
  return {workspace.on_device(boxes.corners, boxes.memory), workspace.on_device(boxes.objects, boxes.memory),
          Memory::device};
}

}  // namespace tensorprep
