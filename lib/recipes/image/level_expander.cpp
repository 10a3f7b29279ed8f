#include "lib/recipes/image/level_expander.hpp"

#include <algorithm>

#include "kernels/image/render.hpp"
#include "lib/common/bytes.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {

LevelExpander::LevelExpander(const ImageRecipeSettings& settings) {
  Encoding whole = encoding_of(settings);
  // Interleaved patches are pixels like any others.
  if (whole.layout == Layout::nhwc) whole.patches = {};
  const bool is_planar = whole.layout == Layout::nchw && !settings.patches;
  if (!is_planar) planes_.push_back(whole);
  for (int channel = 0; is_planar && channel < whole.channels; ++channel) {
    Encoding& plane = planes_.emplace_back(whole);
    plane.channels = 1;
    plane.levels[0] = whole.levels[channel];
  }
}

ImageRecipeSettings LevelExpander::level_settings(ImageRecipeSettings settings) {
  settings.image.dtype = DType::u8;
  settings.patches.numbers.erase("frames");
  return settings;
}

const std::uint8_t* LevelExpander::expand(const std::uint8_t* levels, Size canvas,
                                          const PieceSink& take) const {
  if (planes_.front().patches.size != 0) return expand_patches(levels, canvas, take);
  const int channels = planes_.front().channels;
  const std::size_t row_levels = static_cast<std::size_t>(canvas.width) * channels;
  const std::size_t row_bytes = row_levels * size_of(planes_.front().dtype);
  const auto piece_rows = static_cast<int>(std::max<std::size_t>(kPieceBytes / row_bytes, 1));
  const Bytes piece(piece_rows * row_bytes);
  for (const Encoding& encoding : planes_) {
    for (int top = 0; top < canvas.height; top += piece_rows) {
      const int rows = std::min(piece_rows, canvas.height - top);
      const ImagePlan plan{.canvas = {canvas.width, rows}, .picture = {0, 0, canvas.width, rows}};
      render_image_cpu({{levels, rows * row_levels, row_levels, channels}, &plan, piece.data()}, encoding);
      take(piece.text().substr(0, rows * row_bytes));
      levels += rows * row_levels;
    }
  }
  return levels;
}

const std::uint8_t* LevelExpander::expand_patches(const std::uint8_t* levels, Size canvas,
                                                  const PieceSink& take) const {
  const Encoding& encoding = planes_.front();
  const std::size_t plane_levels = static_cast<std::size_t>(encoding.patches.size) * encoding.patches.size;
  const std::size_t plane_bytes = plane_levels * encoding.patches.frames * sizeof(float);
  const std::size_t planes = pixel_count(canvas) / plane_levels * encoding.channels;
  const std::size_t piece_planes = std::max<std::size_t>(kPieceBytes / plane_bytes, 1);
  const Bytes piece(piece_planes * plane_bytes);
  for (std::size_t first = 0; first < planes; first += piece_planes) {
    const std::size_t end = std::min(first + piece_planes, planes);
    std::uint32_t* out = piece.as<std::uint32_t>().data();
    for (std::size_t plane = first; plane < end; ++plane, levels += plane_levels) {
      const std::array<std::uint32_t, 256>& values = encoding.levels[plane % encoding.channels];
#pragma GCC unroll 4
      for (std::size_t at = 0; at < plane_levels; ++at) out[at] = values[levels[at]];
      for (int frame = 1; frame < encoding.patches.frames; ++frame)
        std::copy_n(out, plane_levels, out + frame * plane_levels);
      out += plane_levels * encoding.patches.frames;
    }
    take(piece.text().substr(0, (end - first) * plane_bytes));
  }
  return levels;
}

}  // namespace tensorprep
