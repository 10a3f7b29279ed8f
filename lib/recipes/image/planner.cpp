#include "lib/recipes/image/planner.hpp"

#include <algorithm>
#include <tuple>

#include "lib/common/require.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {
namespace {

bool is_gray(PixelFormat format) { return format == PixelFormat::gray || format == PixelFormat::gray_f32; }

/// OpenCV mixes rows eight values at a time, in floats, and the few that are left over in integers. For each
/// channel, this is the first visible column among those.
std::array<int, 3> columns_past_vectors(const ImageSettings& settings, const Axis& horizontal) {
  const int channels = channel_count(settings);
  const std::int64_t in_vectors = std::int64_t{horizontal.resized} * channels / 8 * 8;
  const bool is_reversed =
      channels == 3 && (settings.channels == Channels::bgr) != (settings.loader == Loader::opencv);
  std::array<int, 3> columns{};
  for (int channel = 0; channel < 3; ++channel) {
    const int sample = is_reversed ? 2 - channel : channel % channels;
    const auto column = static_cast<int>((in_vectors - sample + channels - 1) / channels);
    columns[channel] = std::clamp(column - horizontal.first, 0, horizontal.count);
  }
  return columns;
}

ImagePlan plan_pass(const ImageSettings& settings, const Placement& place, PixelFormat format) {
  const FilterTraits& filter = traits_of(settings.filter);
  auto [horizontal, vertical] = visible_axes(place);
  ImagePlan plan{
      .canvas = place.canvas,
      .picture = {std::max(place.left, 0), std::max(place.top, 0), horizontal.count, vertical.count}};
  const bool warps = filter.is_warp && !is_float(format);
  if (!warps && place.resized == place.source) {
    plan.method = is_float(format) ? Method::copy_float : Method::copy;
    plan.source_left = horizontal.first;
    plan.source_top = vertical.first;
    return plan;
  }
  if (warps)
    std::tie(horizontal.warp_scale, vertical.warp_scale) = warp_scales(settings, place.source, place.resized);
  horizontal.antialias = vertical.antialias = settings.antialias;
  const Resizer resizer = filter.resizer(horizontal, vertical);
  plan.method = is_float(format) ? Method::real_float : resizer.method;
  if (plan.method == Method::cubic) plan.integer_from = columns_past_vectors(settings, horizontal);
  plan.horizontal = resizer.table(horizontal);
  plan.vertical = resizer.table(vertical);
  return plan;
}

/// Pillow rounds to 8 bits between the two axes, so their order shows in the result.
bool resizes_vertically_first(const ImageSettings& settings, Size from, Size to) {
  if (!traits_of(settings.filter).follows_pillow || to.height >= from.height || to.width == from.width)
    return false;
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
  const FilterTraits& filter = traits_of(settings.filter);
  const std::int64_t averaged = ceil_div(pixel_count(placement.source), pixel_count(placement.resized));
  require(filter.max_averaged_log2 == 0 || averaged <= std::int64_t{1} << filter.max_averaged_log2,
          "{} averages at most 2^{} pixels into one", filter.name, filter.max_averaged_log2);
  if (!is_float(format)) return;
  require(placement.resized == placement.source || filter.resizes_floats,
          "f32 pixels are not resized, except by the torch-float filters: {}x{} would become {}x{}",
          placement.source.width, placement.source.height, placement.resized.width, placement.resized.height);
  require(settings.dtype != DType::u8, "f32 pixels have no u8 output");
  require(settings.channels != Channels::gray || is_gray(format), "f32 pixels are not converted to gray");
}

ImagePasses plan_image(const ImageSettings& settings, const Placement& placement, PixelFormat format) {
  ImagePasses passes;
  Placement last = placement;
  if (settings.channels == Channels::gray && !is_gray(format))
    passes.to_gray = plan_gray(settings.loader, last.source);
  if (resizes_vertically_first(settings, last.source, last.resized)) {
    const Size shortened{last.source.width, last.resized.height};
    passes.vertical_first = plan_pass(settings, {last.source, shortened, shortened}, format);
    last.source = shortened;
  }
  passes.last = plan_pass(settings, last, format);
  return passes;
}

int bytes_per_pixel(PixelFormat format) {
  if (format == PixelFormat::rgba || format == PixelFormat::bgra) return 4;
  return (is_gray(format) || is_yuv(format) ? 1 : 3) * (is_float(format) ? 4 : 1);
}

PixelFormat packed_format(Channels channels) {
  if (channels == Channels::gray) return PixelFormat::gray;
  return channels == Channels::bgr ? PixelFormat::bgr : PixelFormat::rgb;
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
