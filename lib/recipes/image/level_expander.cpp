#include "lib/recipes/image/level_expander.hpp"

#include <algorithm>

#include "kernels/image/render.hpp"
#include "lib/common/bytes.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {

LevelExpander::LevelExpander(const ImageSettings& settings) {
  const Encoding whole = encoding_of(settings);
  if (whole.layout == Layout::nhwc) planes_.push_back(whole);
  for (int channel = 0; whole.layout == Layout::nchw && channel < whole.channels; ++channel) {
    Encoding& plane = planes_.emplace_back(whole);
    plane.channels = 1;
    plane.levels[0] = whole.levels[channel];
  }
}

void LevelExpander::expand(const std::uint8_t* levels, Size canvas, const PieceSink& take) const {
  const int channels = planes_.front().channels;
  const std::size_t row_levels = static_cast<std::size_t>(canvas.width) * channels;
  const std::size_t row_bytes = row_levels * size_of(planes_.front().dtype);
  const int piece_rows = static_cast<int>(std::max<std::size_t>(kPieceBytes / row_bytes, 1));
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
}

}  // namespace tensorprep
