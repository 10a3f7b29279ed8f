#include "lib/recipes/image/level_expander.hpp"

#include <algorithm>

#include "kernels/image/render.hpp"
#include "lib/common/bytes.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {

LevelExpander::LevelExpander(const ImageRecipeSettings& settings) {
  const Encoding whole = encoding_of(settings);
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
  if (settings.patches) settings.image.layout = Layout::nhwc;
  settings.patches = {};
  return settings;
}

const std::uint8_t* LevelExpander::expand(const std::uint8_t* levels, Size canvas,
                                          const PieceSink& take) const {
  const int channels = planes_.front().channels;
  const PatchLayout patches = planes_.front().patches;
  const std::size_t row_levels = static_cast<std::size_t>(canvas.width) * channels;
  const std::size_t row_bytes = row_levels * size_of(planes_.front().dtype) * patches.frames;
  // The patches of a band of merged squares lie together, so a piece is a whole number of such bands.
  const std::size_t band_rows = std::max(patches.size * patches.merge, 1);
  const auto piece_rows =
      static_cast<int>(std::max<std::size_t>(kPieceBytes / row_bytes / band_rows, 1) * band_rows);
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

}  // namespace tensorprep
