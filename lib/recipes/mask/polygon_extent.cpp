#include "lib/recipes/mask/polygon_extent.hpp"

#include "kernels/mask/box_frame.hpp"
#include "kernels/mask/rasterizer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

bool covers_a_pixel(const ShapesView& shapes, std::uint32_t object, Size image, Fill fill) {
  Rasterizer rasterizer(image, fill);
  std::vector<RowSpan> spans;
  rasterizer.append_spans(shapes, object, spans);
  return !spans.empty();
}

}  // namespace

void PolygonExtent::add(const Shapes& shapes, const std::string& annotation_id) {
  const ShapesView view = shapes.view();
  const std::uint32_t object = shapes.object_count() - 1;
  const IndexRange rings = view.rings(object);
  has_rle_ |= rings.empty();
  if (rings.empty()) return;
  Box own;
  bool has_vertex_inside = false;
  for (std::size_t vertex = shapes.ring_starts[rings.begin]; vertex < shapes.ring_starts[rings.end];
       ++vertex) {
    const double x = shapes.coordinates[2 * vertex];
    const double y = shapes.coordinates[2 * vertex + 1];
    own.include(x, y);
    has_vertex_inside |= x >= 1 && x <= image_.width - 1 && y >= 1 && y <= image_.height - 1;
  }
  all_.include(own.left, own.top);
  all_.include(own.right, own.bottom);
  const bool overhangs =
      own.left < 0 || own.top < 0 || own.right > image_.width || own.bottom > image_.height;
  const bool is_beyond_a_side =
      own.left >= image_.width || own.top >= image_.height || own.right <= 0 || own.bottom <= 0;
  // Only the few objects that their vertices leave in doubt are drawn to find out.
  // Pillow and OpenCV also draw an outline that lies on the image's edge.
  const bool is_surely_outside = is_beyond_a_side && fill_ == Fill::pycocotools;
  if (is_surely_outside ||
      ((overhangs || is_beyond_a_side) && !has_vertex_inside && !covers_a_pixel(view, object, image_, fill_)))
    outside_.push_back(annotation_id);
}

void PolygonExtent::add_warnings(Warnings& warnings) const {
  if (all_.left > all_.right) return;
  const auto fits = [&](int width, int height, double slack) {
    return all_.right <= width * (1 + slack) + 1 && all_.bottom <= height * (1 + slack) + 1;
  };
  // Tools let a polygon run a little over the edge, so only a clear overhang counts.
  constexpr double kOverhang = 0.05;
  const bool fits_swapped = all_.left >= -1 && all_.top >= -1 && fits(image_.height, image_.width, 0) &&
                            (!outside_.empty() || !fits(image_.width, image_.height, kOverhang));
  const std::string swapped =
      fmt::format("would fit {}x{}, so width and height may be swapped, as by an EXIF rotation",
                  image_.height, image_.width);
  if (!outside_.empty()) {
    warn(warnings, "{} wholly outside the image of {}x{}: {} {}{}",
         counted(outside_.size(), "object") + (outside_.size() == 1 ? " lies" : " lie"), image_.width,
         image_.height, noun_, first_few(outside_, 3), fits_swapped ? "; the shapes " + swapped : "");
  } else if (fits_swapped) {
    hint(warnings, "its shapes overhang the image of {}x{}, and {}", image_.width, image_.height, swapped);
  } else if (constexpr double kFarOverhang = 0.25; !fits(image_.width, image_.height, kFarOverhang)) {
    hint(warnings,
         "its shapes reach {:.0f},{:.0f}, far beyond the image of {}x{}, so they may have been drawn on a "
         "larger picture",
         all_.right, all_.bottom, image_.width, image_.height);
  }
  if (!has_rle_ && std::min(all_.left, all_.top) >= -kOverhang &&
      std::max(all_.right, all_.bottom) <= 1 + kOverhang && std::max(image_.width, image_.height) > 1)
    warn(warnings, "all its coordinates lie within 0..1, so they look normalised; COCO's are in pixels");
}

}  // namespace tensorprep
