#pragma once

#include <vector>

#include "kernels/common/row_span.hpp"
#include "kernels/mask/pillow_ring.hpp"

namespace tensorprep {

/// Turns rings into spans under Pillow's or OpenCV's rule, on the CPU. Its bitmap covers only the bounds of
/// the object at hand, so a small object stays in the first cache.
class RowFiller {
 public:
  RowFiller(Size size, Fill fill) : size_(size), fill_(fill) {}

  /// Adds the union of an object's rings to `spans`, row by row from the left. No two of them touch.
  void append_spans(const ShapesView& shapes, std::uint32_t object, std::vector<RowSpan>& spans);

 private:
  /// 64 pixels of a row.
  struct Word {
    std::uint64_t flips = 0;
    std::uint64_t pixels = 0;
  };
  struct Pen;

  [[nodiscard]] Bounds bounds_of(const ShapesView& shapes, IndexRange rings) const;
  [[nodiscard]] Word* row(int y) { return &words_[(y - bounds_.top) * stride_]; }
  template <class Edge>
  void draw_edge(Edge edge);
  void draw_ring(const PixelRing& ring);
  void fill_ring(const Bounds& ring);
  void take_spans(std::vector<RowSpan>& spans);

  Size size_;
  Fill fill_;
  PillowRing pillow_ring_;
  Bounds bounds_;
  std::size_t stride_ = 0;
  std::vector<Word> words_;  // All zero between objects.
};

}  // namespace tensorprep
