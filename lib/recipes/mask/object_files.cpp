#include "lib/recipes/mask/object_files.hpp"

#include "kernels/mask/rasterizer.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/mask/letterbox_mask.hpp"

namespace tensorprep {

std::vector<std::string> encode_each_object(const Shapes& shapes, Size size,
                                            const std::optional<Placement>& placement, std::uint16_t pad,
                                            PngPixels kind) {
  Rasterizer rasterizer(size);
  std::vector<RowSpan> spans;
  // Letterboxing needs pixels. Each object is wiped from them afterwards, which costs less than clearing them
  // all.
  std::vector<std::uint8_t> canvas(placement ? pixel_count(size) : 0);
  const auto fill_spans = [&](std::uint8_t value) {
    for (const RowSpan& span : spans)
      std::fill_n(&canvas[static_cast<std::size_t>(span.y) * size.width + span.begin], span.end - span.begin,
                  value);
  };
  std::vector<std::string> files;
  for (std::uint32_t object = 0; object < shapes.object_count(); ++object) {
    spans.clear();
    rasterizer.append_spans(shapes.view(), object, spans);
    if (!placement) {
      files.push_back(encode_spans_png(spans, size, kind));
      continue;
    }
    fill_spans(255);
    const Bytes placed = letterbox_mask(canvas.data(), 1, *placement, pad);
    files.push_back(encode_mask_png(placed.data(), placement->canvas, kind));
    fill_spans(0);
  }
  return files;
}

}  // namespace tensorprep
