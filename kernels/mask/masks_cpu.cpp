// Objects become row spans, which give their areas, and are then painted from the top layer down.

#include <utility>

#include "kernels/mask/bit_rows.hpp"
#include "kernels/mask/box_frame.hpp"
#include "kernels/mask/masks.hpp"
#include "kernels/mask/rasterizer.hpp"
#include "kernels/mask/runs.hpp"

namespace tensorprep {
namespace {

/// A bit for each pixel of a scene.
class Coverage {
 public:
  explicit Coverage(Size size)
      : stride_(ceil_div<std::size_t>(size.width, 64)), words_(stride_ * size.height) {}

  /// Covers a span. Calls `visit(begin, end)` for each stretch of it whose bits were `kWasCovered`.
  template <bool kWasCovered, class Visit>
  void cover(RowSpan span, const Visit& visit) {
    std::uint64_t* const row = &words_[span.y * stride_];
    RunFinder runs;
    visit_words(span.begin, span.end, [&](int word, std::uint64_t bits) {
      const std::uint64_t covered = std::exchange(row[word], row[word] | bits);
      runs.add(bits & (kWasCovered ? covered : ~covered), word, visit);
    });
    runs.finish(span.end, visit);
  }

 private:
  std::size_t stride_;
  std::vector<std::uint64_t> words_;
};

struct DrawnLayer {
  std::uint32_t index;
  std::uint64_t depth;
  std::size_t first_span;
  std::size_t span_count;
};

template <class Pixel>
void paint(const ShapesView& shapes, std::span<const Layer> layers, const Scene& scene, const PaintPlan& plan,
           std::span<LayerResult> results) {
  Rasterizer rasterizer(scene.size, plan.fill);
  std::vector<RowSpan> spans;
  std::vector<DrawnLayer> drawn;
  for (std::uint32_t index = scene.layers.begin; index < scene.layers.end; ++index) {
    const std::size_t first_span = spans.size();
    rasterizer.append_spans(shapes, layers[index].object, spans);
    results[index] = measure(std::span(spans).subspan(first_span));
    drawn.push_back({index, depth_key(plan, layers[index], results[index].area, index), first_span,
                     spans.size() - first_span});
  }
  std::sort(drawn.begin(), drawn.end(),
            [](const DrawnLayer& a, const DrawnLayer& b) { return a.depth < b.depth; });

  auto* const canvas = static_cast<Pixel*>(scene.out);
  std::fill_n(canvas, static_cast<std::size_t>(scene.size.width) * scene.size.height,
              static_cast<Pixel>(plan.background));
  Coverage painted(scene.size);
  const auto paint_free = [&](const RowSpan& span, std::uint16_t value) {
    bool any = false;
    Pixel* row = canvas + static_cast<std::size_t>(span.y) * scene.size.width;
    painted.cover<false>(span, [&](int begin, int end) {
      std::fill(row + begin, row + end, static_cast<Pixel>(value));
      any = true;
    });
    return any;
  };
  const auto spans_of = [&](const DrawnLayer& layer) {
    return std::span(spans).subspan(layer.first_span, layer.span_count);
  };

  if (plan.stacking == Stacking::contested) {
    Coverage claimed(scene.size);
    for (const DrawnLayer& layer : drawn) {
      if (layers[layer.index].underlay) continue;
      for (const RowSpan& span : spans_of(layer)) {
        claimed.cover<true>(span, [&](int begin, int end) {
          paint_free({span.y, begin, end}, plan.contested_value);
        });
      }
    }
  }
  for (const DrawnLayer& layer : drawn) {
    for (const RowSpan& span : spans_of(layer)) {
      if (paint_free(span, layers[layer.index].value)) results[layer.index].visible = 1;
    }
  }
}

}  // namespace

void paint_scene_cpu(const ShapesView& shapes, std::span<const Layer> layers, const Scene& scene,
                     const PaintPlan& plan, std::span<LayerResult> results) {
  (plan.pixel_bytes == 1 ? paint<std::uint8_t> : paint<std::uint16_t>)(shapes, layers, scene, plan, results);
}

void draw_targets_cpu(const ShapesView& shapes, const BoxesView& boxes, IndexRange range,
                      const TargetPlan& plan, float* out) {
  Rasterizer rasterizer({plan.size, plan.size});
  for (std::size_t box = range.begin; box < range.end; ++box) {
    const std::uint32_t object = boxes.objects.empty() ? box : boxes.objects[box];
    const BoxFrame frame(&boxes.corners[4 * box], plan);
    float* target = out + box * plan.size * plan.size;
    const auto toggles = shapes.toggles_of(object);
    if (toggles.empty()) {
      rasterizer.draw_rings(shapes, object, frame);
      rasterizer.take_floats(target);
      continue;
    }
    for (int row = 0; row < plan.size; ++row) {
      for (int column = 0; column < plan.size; ++column) {
        *target++ = frame.covers(toggles, shapes.image_sizes[object], column, row) ? 1 : 0;
      }
    }
  }
}

}  // namespace tensorprep
