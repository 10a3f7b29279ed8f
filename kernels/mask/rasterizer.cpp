#include "kernels/mask/rasterizer.hpp"

#include <utility>

namespace tensorprep {

Rasterizer::Rasterizer(Size size, Fill fill)
    : size_(size), fill_(fill), stride_(ceil_div<std::size_t>(size.width, 64)), row_filler_(size, fill) {
  if (fill == Fill::pycocotools) make_bitmaps();
}

void Rasterizer::make_bitmaps() {
  flips_.resize(stride_ * (size_.height + 1));
  pixels_.resize(flips_.size());
  running_.resize(stride_);
}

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

void Rasterizer::draw_runs(std::span<const std::uint32_t> toggles) {
  if (toggles.empty()) return;
  make_bitmaps();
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
  drawn_ = drawn_.empty()
               ? bounds
               : Bounds{std::min(drawn_.left, bounds.left), std::min(drawn_.top, bounds.top),
                        std::max(drawn_.right, bounds.right), std::max(drawn_.bottom, bounds.bottom)};
}

void Rasterizer::append_spans(const ShapesView& shapes, std::uint32_t object, std::vector<RowSpan>& spans) {
  if (fill_ == Fill::pycocotools) {
    draw_rings(shapes, object, ImageFrame{});
  } else {
    row_filler_.append_spans(shapes, object, spans);
  }
  draw_runs(shapes.toggles_of(object));
  const Bounds drawn = std::exchange(drawn_, {});
  const int end_word = ceil_div(drawn.right, 64);
  for (int y = drawn.top; y < drawn.bottom; ++y) {
    std::uint64_t* const row = &pixels_[y * stride_];
    const auto add_span = [&](int begin, int end) { spans.push_back({y, begin, end}); };
    RunFinder runs;
    for (int word = drawn.left / 64; word < end_word; ++word)
      runs.add(std::exchange(row[word], 0), word, add_span);
    runs.finish(end_word * 64, add_span);
  }
}

void Rasterizer::take_floats(float* out) {
  bits_to_floats(pixels_.data(), stride_, size_.width, size_.height, out);
  std::fill(pixels_.begin(), pixels_.end(), 0);
  drawn_ = {};
}

}  // namespace tensorprep
