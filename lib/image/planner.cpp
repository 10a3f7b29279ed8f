#include "lib/image/planner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/common/require.hpp"
#include "lib/image/geometry.hpp"
#include "lib/image/tables.hpp"

namespace tensorprep {
namespace {

bool is_gray(PixelFormat format) { return format == PixelFormat::gray || format == PixelFormat::gray_f32; }

Axis visible_axis(int source, int resized, int offset, int canvas, bool vertical) {
  const int first = std::max(-offset, 0);
  return {source, resized, first, std::min(resized, canvas - offset) - first, vertical};
}

bool shrinks_by_whole_blocks(const Axis& axis) {
  const double step = axis.opencv_step();
  return std::abs(step - std::nearbyint(step)) < std::numeric_limits<double>::epsilon();
}

struct Resizer {
  Method method;
  AxisTable (*table)(const Axis&);
};

Resizer resizer_for(Filter filter, const Axis& across, const Axis& down) {
  if (filter == Filter::pil_bilinear) return {Method::convolve, triangle_table};
  if (filter == Filter::pil_bicubic) return {Method::convolve, cubic_table};
  if (filter == Filter::cv_nearest) return {Method::linear, nearest_table};
  if (filter == Filter::cv_linear) return {Method::linear, linear_table};
  if (across.resized > across.source || down.resized > down.source)
    return {Method::linear, enlarging_area_table};
  if (shrinks_by_whole_blocks(across) && shrinks_by_whole_blocks(down)) return {Method::box, box_table};
  return {Method::area, area_table};
}

ImagePlan plan_pass(const ImageSettings& settings, const Placement& place, PixelFormat format) {
  const Axis across =
      visible_axis(place.source.width, place.resized.width, place.left, place.canvas.width, false);
  const Axis down =
      visible_axis(place.source.height, place.resized.height, place.top, place.canvas.height, true);
  ImagePlan plan{.canvas = place.canvas,
                 .picture = {std::max(place.left, 0), std::max(place.top, 0), across.count, down.count}};
  if (settings.filter == Filter::affine && !is_float(format)) {
    const auto [scale_x, scale_y] = affine_scales(settings, place.source, place.resized);
    plan.method = Method::affine;
    plan.across = affine_table(across, scale_x);
    plan.down = affine_table(down, scale_y);
  } else if (place.resized == place.source) {
    plan.method = is_float(format) ? Method::copy_float : Method::copy;
    plan.source_left = across.first;
    plan.source_top = down.first;
  } else {
    const Resizer resizer = resizer_for(settings.filter, across, down);
    plan.method = resizer.method;
    plan.across = resizer.table(across);
    plan.down = resizer.table(down);
  }
  return plan;
}

/// Pillow rounds to 8 bits between the two axes, so their order shows in the result.
bool resizes_down_first(const ImageSettings& settings, Size from, Size to) {
  const bool by_pillow = settings.filter == Filter::pil_bilinear || settings.filter == Filter::pil_bicubic;
  if (!by_pillow || to.height >= from.height || to.width == from.width) return false;
  if (settings.pillow == 12) return from.height > std::int64_t{100} * from.width;
  return from.height - to.height > 2 * (from.width - to.width);
}

ImagePlan plan_gray(Loader loader, Size size) {
  // OpenCV's weights have 15 bits; doubled, they round the same in 16.
  const std::array<std::int32_t, 3> opencv{2 * 9798, 2 * 19235, 2 * 3735};
  const std::array<std::int32_t, 3> pillow{19595, 38470, 7471};
  return {.method = Method::luma,
          .canvas = size,
          .picture = {0, 0, size.width, size.height},
          .luma_weights = loader == Loader::opencv ? opencv : pillow};
}

}  // namespace

bool is_float(PixelFormat format) {
  return format == PixelFormat::gray_f32 || format == PixelFormat::rgb_f32 || format == PixelFormat::bgr_f32;
}

bool is_blue_first(PixelFormat format) {
  return format == PixelFormat::bgr || format == PixelFormat::bgra || format == PixelFormat::bgr_f32;
}

void check_format(const ImageSettings& settings, const Placement& placement, PixelFormat format) {
  constexpr std::int64_t kMostAveraged = 1 << 23;  // Past this, OpenCV's own sum overflows.
  require(settings.filter != Filter::cv_area ||
              ceil_div(pixel_count(placement.source), pixel_count(placement.resized)) <= kMostAveraged,
          "cv-area averages at most 2^23 pixels into one");
  if (!is_float(format)) return;
  require(placement.resized == placement.source, "f32 pixels are not resized: {}x{} would become {}x{}",
          placement.source.width, placement.source.height, placement.resized.width, placement.resized.height);
  require(settings.dtype != DType::u8, "f32 pixels have no u8 output");
  require(settings.channels != Channels::gray || is_gray(format), "f32 pixels are not converted to gray");
}

ImagePasses plan_image(const ImageSettings& settings, const Placement& placement, PixelFormat format) {
  ImagePasses passes;
  Placement last = placement;
  if (settings.channels == Channels::gray && !is_gray(format))
    passes.to_gray = plan_gray(settings.loader, last.source);
  if (resizes_down_first(settings, last.source, last.resized)) {
    const Size shortened{last.source.width, last.resized.height};
    passes.shorten = plan_pass(settings, {last.source, shortened, shortened}, format);
    last.source = shortened;
  }
  passes.last = plan_pass(settings, last, format);
  return passes;
}

int bytes_per_pixel(PixelFormat format) {
  if (format == PixelFormat::rgba || format == PixelFormat::bgra) return 4;
  return (is_gray(format) ? 1 : 3) * (is_float(format) ? 4 : 1);
}

std::size_t checked_pitch(const PitchedMemory& memory, std::size_t row_bytes, std::size_t rows) {
  const std::size_t pitch = memory.pitch == 0 ? row_bytes : memory.pitch;
  require(pitch >= row_bytes, "its pitch of {} is less than a row's {} bytes", pitch, row_bytes);
  if (rows == 0) return pitch;
  require(memory.data != nullptr, "its data is null");
  require(memory.bytes >= row_bytes && (memory.bytes - row_bytes) / pitch >= rows - 1,
          "{} bytes do not hold {} rows of {} bytes at a pitch of {}", memory.bytes, rows, row_bytes, pitch);
  return pitch;
}

PixelRows rows_of(const ImageView& view, const ImageSettings& settings) {
  PixelRows rows{.data = static_cast<const std::uint8_t*>(view.data),
                 .pixel_bytes = bytes_per_pixel(view.format)};
  rows.pitch =
      checked_pitch({view.data, view.bytes, view.pitch}, rows.offset(view.size.width, 0), view.size.height);
  require(!is_float(view.format) || (is_aligned(view.data, sizeof(float)) && rows.pitch % sizeof(float) == 0),
          "its floats are not aligned");
  rows.bytes = rows.offset(view.size.width, view.size.height - 1);
  if (is_gray(view.format)) {
    rows.sample_of_channel = {0, 0, 0};
  } else if (is_blue_first(view.format) != (settings.channels == Channels::bgr)) {
    rows.sample_of_channel = {2, 1, 0};
  }
  return rows;
}

}  // namespace tensorprep
