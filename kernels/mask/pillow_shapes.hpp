#pragma once

// The shapes of Pillow's ImageDraw other than polygons. Each call takes the numbers that Python would pass,
// and appends spans that lie within the image. They come in any order and may overlap, as `add_runs` allows.

#include <array>
#include <span>
#include <vector>

#include "kernels/common/row_span.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// `draw.rectangle(corners, outline=1, fill=1)`. The corners are left, top, right and bottom, in order.
void pillow_rectangle(std::array<double, 4> corners, Size image, std::vector<RowSpan>& spans);

/// Pillow finds an ellipse by walking its curve, with 64-bit sums that overflow soon after this width or
/// height.
constexpr int kMaxEllipseSide = 1'000'000;

/// `draw.ellipse(corners, outline=1, fill=1)`. Throws an `Error` if a side exceeds `kMaxEllipseSide`.
void pillow_ellipse(std::array<double, 4> corners, Size image, std::vector<RowSpan>& spans);

/// `draw.line(coordinates, fill=1, width=width, joint="curve")`, where x and y alternate. The width is at
/// least 9, since Pillow joins thinner lines by other rules.
void pillow_line(std::span<const double> coordinates, int width, Size image, std::vector<RowSpan>& spans);

}  // namespace tensorprep
