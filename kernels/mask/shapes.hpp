#pragma once

#include "kernels/mask/plan.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

/// The lists behind a `ShapesView`, built an object at a time.
struct Shapes {
  std::vector<double> coordinates;
  std::vector<std::uint32_t> ring_starts{0};
  std::vector<std::uint32_t> object_starts{0};
  std::vector<std::uint32_t> toggles;
  std::vector<std::uint32_t> toggle_starts{0};
  std::vector<Size> image_sizes;

  [[nodiscard]] std::uint32_t object_count() const { return static_cast<std::uint32_t>(image_sizes.size()); }

  /// Adds a ring, whose x and y alternate, to the object that is being built.
  void add_ring(std::span<const double> ring) {
    coordinates.insert(coordinates.end(), ring.begin(), ring.end());
    ring_starts.push_back(static_cast<std::uint32_t>(coordinates.size() / 2));
  }

  /// Makes an object of the rings or toggles added since the last one, and returns its number.
  std::uint32_t end_object(Size image);

  /// Adds all of `other`'s objects, and returns the new number of its first.
  std::uint32_t append(const Shapes& other);

  [[nodiscard]] ShapesView view() const {
    return {{coordinates, ring_starts, object_starts}, toggles, toggle_starts, image_sizes};
  }
};

/// The same shapes in device memory.
ShapesView on_device(const ShapesView& shapes, Workspace& workspace);
BoxesView on_device(const BoxesView& boxes, Workspace& workspace);

}  // namespace tensorprep
