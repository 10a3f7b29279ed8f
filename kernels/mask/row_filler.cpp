#include "kernels/mask/row_filler.hpp"

#include <utility>

#include "kernels/mask/bit_rows.hpp"
#include "kernels/mask/bounds.hpp"
#include "kernels/mask/opencv_edge.hpp"

namespace tensorprep {
namespace {

/// The running XOR of a word's flips, carried on from the result for the word before.
std::uint64_t running_xor(std::uint64_t flips, std::uint64_t before) {
  std::uint64_t inside = -(before >> 63);
  // The negative of the lowest bit has that bit and all above it.
  for (; flips != 0; flips &= flips - 1) inside ^= -(flips & -flips);
  return inside;
}

}  // namespace

/// Draws into one row of the bitmap, which holds columns [left, right] of the image. The last is for flips
/// that lie beyond the others, so that each row ends outside the ring.
struct RowFiller::Pen {
  Word* row;
  int left;
  int right;

  void flip(int column) const {
    const unsigned bit = std::clamp(column, left, right) - left;
    row[bit / 64].flips ^= std::uint64_t{1} << bit % 64;
  }
  void set(int column) const {
    if (column < left || column >= right) return;
    const unsigned bit = column - left;
    row[bit / 64].pixels |= std::uint64_t{1} << bit % 64;
  }
  void set(int begin, int end) const {
    begin = std::max(begin, left);
    end = std::min(end, right);
    if (begin < end)
      visit_words(begin - left, end - left, [&](int word, std::uint64_t bits) { row[word].pixels |= bits; });
  }
};

Bounds RowFiller::bounds_of(const ShapesView& shapes, IndexRange rings) const {
  FineExtent extent;
  for (std::uint32_t ring = rings.begin; ring < rings.end; ++ring) {
    const IndexRange vertices = shapes.vertices(ring);
    for (std::size_t vertex = vertices.begin; vertex < vertices.end; ++vertex)
      extent.add(ImageFrame{}(&shapes.polygons.coordinates[2 * vertex]));
  }
  return extent.bounds(size_, fill_);
}

template <class Edge>
void RowFiller::draw_edge(Edge edge) {
  const int first_row = std::max(edge.top, bounds_.top);
  const int last_row = std::min(edge.bottom, bounds_.bottom - 1);
  if (first_row > last_row) return;
  const std::size_t stride = stride_;
  Pen pen{row(first_row), bounds_.left, bounds_.right};
  for (int y = first_row; y <= last_row; ++y, pen.row += stride) edge.draw_row(y, pen);
}

void RowFiller::draw_ring(const PixelRing& ring) {
  if (fill_ == Fill::pillow) {
    for (const PillowEdge& edge : pillow_ring_.edges(ring)) draw_edge(edge);
    return;
  }
  for (std::size_t edge = 0; edge < ring.size(); ++edge) {
    // Resampled rings repeat most of their vertices, whose pixels the edge before has set.
    if (edge == 0 || ring.from(edge) != ring.to(edge))
      draw_edge(OpenCvEdge(ring.from(edge), ring.to(edge), size_));
  }
}

void RowFiller::fill_ring(const Bounds& ring) {
  for (int y = ring.top; y < ring.bottom; ++y) {
    std::uint64_t inside = 0;
    for (Word& word : std::span(row(y), stride_)) {
      inside = running_xor(std::exchange(word.flips, 0), inside);
      word.pixels |= inside;
    }
  }
}

void RowFiller::take_spans(std::vector<RowSpan>& spans) {
  const Bounds bounds = bounds_;
  const auto stride = static_cast<int>(stride_);
  Word* next = words_.data();
  for (int y = bounds.top; y < bounds.bottom; ++y) {
    std::uint64_t inside = 0;
    std::uint64_t last_pixel = 0;
    RunFinder runs;
    for (int index = 0; index < stride; ++index, ++next) {
      // Most words of a large object hold no edge, and then no span starts or ends in them.
      if ((next->flips | next->pixels | last_pixel) == 0) continue;
      const Word word = std::exchange(*next, {});
      last_pixel = word.pixels >> 63;
      inside = running_xor(word.flips, inside);
      runs.add(word.pixels | inside, index, [&](int begin, int end) {
        spans.push_back({y, bounds.left + begin, bounds.left + end});
      });
    }
  }
}

void RowFiller::append_spans(const ShapesView& shapes, std::uint32_t object, std::vector<RowSpan>& spans) {
  const IndexRange rings = shapes.rings(object);
  bounds_ = bounds_of(shapes, rings);
  if (bounds_.empty()) return;
  stride_ = (bounds_.right - bounds_.left) / 64 + 1;
  words_.resize(std::max(words_.size(), stride_ * (bounds_.bottom - bounds_.top)));
  for (std::uint32_t ring = rings.begin; ring < rings.end; ++ring) {
    draw_ring(PixelRing(shapes, shapes.vertices(ring)));
    // The last ring, which is mostly the only one, is filled as the spans are taken.
    if (ring + 1 < rings.end) fill_ring(bounds_of(shapes, {ring, ring + 1}));
  }
  take_spans(spans);
}

}  // namespace tensorprep
