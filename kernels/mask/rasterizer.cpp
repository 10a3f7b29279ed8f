#include "kernels/mask/rasterizer.hpp"

#include <utility>

#include "kernels/mask/opencv_edge.hpp"

namespace tensorprep {
namespace {

/// Draws into columns [left, right) of one row of the bitmaps.
struct BitmapPen {
  std::uint64_t* flips;
  std::uint64_t* pixels;
  int left;
  int right;

  void flip(int column) const {
    const unsigned bit = std::clamp(column, left, right);
    flips[bit / 64] ^= std::uint64_t{1} << bit % 64;
  }
  void set(int begin, int end) const {
    begin = std::max(begin, left);
    end = std::min(end, right);
    if (begin < end) set_bits(pixels, begin, end);
  }
};

}  // namespace

Rasterizer::Rasterizer(Size size, Fill fill)
    : size_(size),
      fill_(fill),
      stride_(ceil_div<std::size_t>(size.width + 1, 64)),
      flips_(stride_ * (size.height + 1)),
      pixels_(flips_.size()),
      running_(stride_) {}

void Rasterizer::draw_ring() {
  FineExtent extent;
  for (const FinePoint point : ring_) extent.add(point);
  const Bounds bounds = extent.bounds(size_, Fill::pycocotools);
  if (bounds.empty()) return;
  FinePoint from = ring_.back();
  for (const FinePoint to : ring_) {
    const Edge edge = make_edge(std::exchange(from, to), to, 0, size_.width);
    for (int column = edge.first_column; column < edge.end_column; ++column) {
      flip(column, edge.crossing_row(column, size_.height));
    }
  }
  fill(bounds);
}

void Rasterizer::draw_ring_by_rows(const ShapesView& shapes, IndexRange vertices) {
  FineExtent extent;
  for (std::size_t vertex = vertices.begin; vertex < vertices.end; ++vertex)
    extent.add(ImageFrame{}(&shapes.polygons.coordinates[2 * vertex]));
  const Bounds bounds = extent.bounds(size_, fill_);
  if (bounds.empty()) return;
  const auto draw = [&, stride = stride_](const auto edge) {
    const int end_row = std::min(edge.bottom + 1, bounds.bottom);
    for (int y = std::max(edge.top, bounds.top); y < end_row; ++y) {
      const BitmapPen pen{&flips_[y * stride], &pixels_[y * stride], bounds.left, bounds.right};
      edge.draw_row(y, pen);
    }
  };
  const PixelRing ring(shapes, vertices);
  if (fill_ == Fill::pillow) {
    for (const PillowEdge& edge : pillow_ring_.edges(ring)) draw(edge);
  } else {
    for (std::size_t edge = 0; edge < ring.size(); ++edge)
      draw(OpenCvEdge(ring.from(edge), ring.to(edge), size_));
  }
  const std::size_t first_word = bounds.left / 64;
  const std::size_t first = bounds.top * stride_ + first_word;
  fill_right(&flips_[first], &pixels_[first], stride_, bounds.right / 64 + 1 - first_word,
             bounds.bottom - bounds.top);
  note_drawn(bounds);
}

void Rasterizer::draw_runs(std::span<const std::uint32_t> toggles) {
  if (toggles.empty()) return;
  const auto height = static_cast<std::uint32_t>(size_.height);
  Bounds bounds = run_bounds(toggles, size_);
  std::swap(bounds.top, bounds.bottom);
  for (std::size_t run = 0; run < toggles.size(); run += 2) {
    for (std::uint32_t start = toggles[run]; start < toggles[run + 1];) {
      const std::uint32_t length = std::min(toggles[run + 1] - start, height - start % height);
      const auto column = static_cast<int>(start / height);
      const auto top = static_cast<int>(start % height);
      const int bottom = top + static_cast<int>(length);
      flip(column, top);
      flip(column, bottom);
      bounds.top = std::min(bounds.top, top);
      bounds.bottom = std::max(bounds.bottom, bottom);
      start += length;
    }
  }
  fill(bounds);
}

void Rasterizer::fill(const Bounds& bounds) {
  // Every column is flipped an even number of times, so one more row leaves `running_` zero again.
  const std::size_t first_word = bounds.left / 64;
  const std::size_t first = bounds.top * stride_ + first_word;
  fill_down(&flips_[first], &pixels_[first], running_.data(), stride_,
            ceil_div(bounds.right, 64) - first_word, bounds.bottom - bounds.top + 1);
  note_drawn(bounds);
}

void Rasterizer::note_drawn(const Bounds& bounds) {
  drawn_ = drawn_.empty()
               ? bounds
               : Bounds{std::min(drawn_.left, bounds.left), std::min(drawn_.top, bounds.top),
                        std::max(drawn_.right, bounds.right), std::max(drawn_.bottom, bounds.bottom)};
}

void Rasterizer::append_spans(const ShapesView& shapes, std::uint32_t object, std::vector<RowSpan>& spans) {
  if (fill_ == Fill::pycocotools) {
    draw_rings(shapes, object, ImageFrame{});
  } else {
    const IndexRange rings = shapes.rings(object);
    for (std::uint32_t ring = rings.begin; ring < rings.end; ++ring)
      draw_ring_by_rows(shapes, shapes.vertices(ring));
  }
  draw_runs(shapes.toggles_of(object));
  const Bounds drawn = std::exchange(drawn_, {});
  const int end_word = ceil_div(drawn.right, 64);
  for (int y = drawn.top; y < drawn.bottom; ++y) {
    int begin = -1;
    for (int word = drawn.left / 64; word < end_word; ++word) {
      const std::uint64_t bits = std::exchange(pixels_[y * stride_ + word], 0);
      visit_runs(bits, word, begin, [&](int first, int end) { spans.push_back({y, first, end}); });
    }
    if (begin >= 0) spans.push_back({y, begin, end_word * 64});
  }
}

void Rasterizer::take_floats(float* out) {
  bits_to_floats(pixels_.data(), stride_, size_.width, size_.height, out);
  std::fill(pixels_.begin(), pixels_.end(), 0);
  drawn_ = {};
}

}  // namespace tensorprep
