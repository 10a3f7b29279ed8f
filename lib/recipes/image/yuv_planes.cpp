#include "lib/recipes/image/yuv_planes.hpp"

#include <cmath>

#include "lib/common/require.hpp"
#include "lib/recipes/image/planner.hpp"

namespace tensorprep {
namespace {

YuvWeights weights_of(YuvMatrix matrix, YuvRange range) {
  const bool is_limited = range == YuvRange::limited;
  // OpenCV starts from coefficients of three decimals, so its weights are not those of the formula below.
  if (matrix == YuvMatrix::bt601 && is_limited) return {16, 16, 1220542, 1673527, -409993, -852492, 2116026};
  const double red = matrix == YuvMatrix::bt601 ? 0.299 : 0.2126;
  const double blue = matrix == YuvMatrix::bt601 ? 0.114 : 0.0722;
  const double green = 1 - red - blue;
  const double chroma_scale = is_limited ? 255.0 / 224 : 1;
  const double red_from_v = 2 * (1 - red) * chroma_scale;
  const double blue_from_u = 2 * (1 - blue) * chroma_scale;
  const auto fixed = [](double weight) { return static_cast<int>(std::lround(weight * (1 << kYuvBits))); };
  return {0,
          is_limited ? 16 : 0,
          fixed(is_limited ? 255.0 / 219 : 1),
          fixed(red_from_v),
          fixed(-blue_from_u * blue / green),
          fixed(-red_from_v * red / green),
          fixed(blue_from_u)};
}

}  // namespace

YuvRows yuv_rows_of(const ImageView& view) {
  const ChromaView& chroma = view.chroma;
  const bool is_planar = view.format == PixelFormat::yuv420p;
  const auto [width, height] = view.size;
  YuvRows rows{.luma = static_cast<const std::uint8_t*>(view.data),
               .u = static_cast<const std::uint8_t*>(chroma.u),
               .v = static_cast<const std::uint8_t*>(chroma.v),
               .luma_pitch = checked_pitch({view.data, view.bytes, view.pitch}, width, height),
               .chroma_step = is_planar ? 1 : 2,
               .weights = weights_of(chroma.matrix, chroma.range),
               .width = width};
  const std::size_t chroma_rows = ceil_div(height, 2);
  const std::size_t row_bytes = ceil_div<std::size_t>(width, 2) * rows.chroma_step;
  rows.chroma_pitch =
      chroma.pitch != 0 ? chroma.pitch : ceil_div<std::size_t>(rows.luma_pitch, 2) * rows.chroma_step;
  explained("its chroma", [&] {
    if (chroma.u != nullptr) {
      checked_pitch({chroma.u, chroma.bytes, rows.chroma_pitch}, row_bytes, chroma_rows);
      if (is_planar) checked_pitch({chroma.v, chroma.bytes, rows.chroma_pitch}, row_bytes, chroma_rows);
      return;
    }
    const std::size_t luma_bytes = std::min(rows.luma_pitch * height, view.bytes);
    rows.u = rows.luma + luma_bytes;
    checked_pitch({rows.u, view.bytes - luma_bytes, rows.chroma_pitch}, row_bytes,
                  chroma_rows * (is_planar ? 2 : 1));
    if (is_planar) rows.v = rows.u + chroma_rows * rows.chroma_pitch;
  });
  if (!is_planar) rows.v = rows.u + 1;
  return rows;
}

ChromaView uploaded_chroma(const ImageView& view, Workspace& workspace) {
  const YuvRows rows = yuv_rows_of(view);
  ChromaView chroma = view.chroma;
  chroma.pitch = rows.chroma_pitch;
  chroma.bytes = (ceil_div(view.size.height, 2) - 1) * rows.chroma_pitch +
                 ceil_div<std::size_t>(view.size.width, 2) * rows.chroma_step;
  chroma.u = workspace.upload(std::span(rows.u, chroma.bytes)).data();
  if (view.format == PixelFormat::yuv420p)
    chroma.v = workspace.upload(std::span(rows.v, chroma.bytes)).data();
  return chroma;
}

}  // namespace tensorprep
