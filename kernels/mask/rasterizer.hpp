#pragma once

#include <vector>

#include "kernels/common/row_span.hpp"
#include "kernels/mask/bit_rows.hpp"
#include "kernels/mask/bounds.hpp"
#include "kernels/mask/row_filler.hpp"

namespace tensorprep {

/// Draws one object at a time into a reused bitmap. Work is limited to the object's bounds.
class Rasterizer {
 public:
  explicit Rasterizer(Size size, Fill fill = Fill::pycocotools);

  /// Adds the union of an object's rings, with `frame` placing their vertices. Only for pycocotools' rule.
  template <class Frame>
  void draw_rings(const ShapesView& shapes, std::uint32_t object, const Frame& frame) {
    const IndexRange rings = shapes.rings(object);
    for (std::uint32_t ring = rings.begin; ring < rings.end; ++ring) {
      const IndexRange vertices = shapes.vertices(ring);
      ring_.clear();
      for (std::size_t vertex = vertices.begin; vertex < vertices.end; ++vertex) {
        ring_.push_back(frame(&shapes.polygons.coordinates[2 * vertex]));
      }
      draw_ring();
    }
  }

  /// Hands over what was drawn, and leaves the bitmap empty.
  void take_floats(float* out);

  /// Adds the pixels of an object in its image to `spans`, row by row from the left. No two of them touch.
  void append_spans(const ShapesView& shapes, std::uint32_t object, std::vector<RowSpan>& spans);

 private:
  /// The other rules need the bitmaps only once an object is made of runs.
  void make_bitmaps();
  void draw_runs(std::span<const std::uint32_t> toggles);
  void draw_ring();
  void fill(const Bounds& bounds);
  void flip(int column, int row) { flips_[row * stride_ + column / 64] ^= std::uint64_t{1} << column % 64; }

  Size size_;
  Fill fill_;
  std::size_t stride_;
  RowFiller row_filler_;
  Bounds drawn_;
  std::vector<FinePoint> ring_;
  std::vector<std::uint64_t> flips_;  // Has a row below the image, for crossings that flip nothing.
  std::vector<std::uint64_t> pixels_;
  std::vector<std::uint64_t> running_;
};

}  // namespace tensorprep
