// Each expression keeps the order and the precision that it has in Pillow, because a last bit can move a
// pixel.

#include "kernels/mask/pillow_shapes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "kernels/mask/row_filler.hpp"
#include "kernels/mask/shapes.hpp"
#include "tensorprep/error.hpp"

namespace tensorprep {
namespace {

using std::numbers::pi;

/// Columns `first` to `last`, both included.
struct Stretch {
  int first;
  int last;
};

void add_stretch(int y, Stretch stretch, Size image, std::vector<RowSpan>& spans) {
  const RowSpan span{y, std::max(stretch.first, 0), std::min(stretch.last + 1, image.width)};
  if (y >= 0 && y < image.height && span.begin < span.end) spans.push_back(span);
}

/// An ellipse in a box of whole pixels. Its points are counted in half pixels from its centre, so that the
/// box's width and height are its semi-axes.
struct Ellipse {
  int left;
  int top;
  int width;
  int height;

  explicit Ellipse(std::array<double, 4> corners)
      : left(to_pixel(corners[0])),
        top(to_pixel(corners[1])),
        width(to_pixel(corners[2]) - left),
        height(to_pixel(corners[3]) - top) {}

  /// How far a point is from satisfying the equation. The terms may wrap, but near the curve their sum fits.
  [[nodiscard]] std::int64_t error(int x, int y) const {
    const auto square = [](std::int64_t value) { return static_cast<std::uint64_t>(value) * value; };
    const std::int64_t a = width;
    const std::int64_t b = height;
    return std::abs(static_cast<std::int64_t>(square(a * y) + square(b * x) - square(a * b)));
  }

  /// Walks a quarter of the curve from the right end, and calls `visit(y, x)` at its first point on each row,
  /// and for the mirrored row.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    if (width < 0 || height < 0 || width + height == 0) return;
    for (int x = width, y = height % 2; y <= height; y += 2) {
      visit(y, x);
      if (y != 0) visit(-y, x);
      // A step goes down, diagonally or left, to the least error. A tie goes to the earlier of those.
      while (x > 1) {
        const std::int64_t down = error(x, y + 2);
        const std::int64_t diagonal = error(x - 2, y + 2);
        const bool stays_on_row = error(x - 2, y) < std::min(down, diagonal);
        if (stays_on_row || diagonal < down) x -= 2;
        if (!stays_on_row) break;
      }
    }
  }

  void add(int y, Stretch stretch, Size image, std::vector<RowSpan>& spans) const {
    if (stretch.first > stretch.last) return;
    add_stretch(top + (y + height) / 2,
                {left + (stretch.first + width) / 2, left + (stretch.last + width) / 2}, image, spans);
  }
};

/// The points with `a x + b y >= 0`.
struct HalfPlane {
  double a;
  double b;

  [[nodiscard]] Stretch clip(int y, Stretch stretch) const {
    constexpr double kEpsilon = 1e-9;
    if (std::abs(a) < kEpsilon) return b * y < -kEpsilon ? Stretch{1, 0} : stretch;
    const double border = std::clamp<double>(-(b * y) / a, -kPixelLimit, kPixelLimit);
    const auto column = static_cast<int>(std::lround(border));
    if (a * stretch.first + b * y < kEpsilon) stretch.first = std::max(stretch.first, column);
    if (a * stretch.last + b * y < kEpsilon) stretch.last = std::min(stretch.last, column);
    return stretch;
  }
};

Stretch common_part(Stretch a, Stretch b) { return {std::max(a.first, b.first), std::min(a.last, b.last)}; }

/// `draw.pieslice`, for angles in degrees that are less than a full turn apart.
void add_pie_slice(std::array<double, 4> corners, float start, float end, Size image,
                   std::vector<RowSpan>& spans) {
  const auto within_turn = [](double angle) {
    return std::fmod(angle < 0 ? 360 - std::fmod(-angle, 360) : angle, 360);
  };
  start = static_cast<float>(within_turn(start));
  end = static_cast<float>(start + within_turn(end - start));
  if (start == end) return;
  if (start + 360 == end) {
    pillow_ellipse(corners, image, spans);
    return;
  }
  const Ellipse ellipse(corners);
  const auto on_curve = [&](double angle) {
    return std::pair(ellipse.width * std::cos(angle * pi / 180), ellipse.height * std::sin(angle * pi / 180));
  };
  const auto [start_x, start_y] = on_curve(start);
  const auto [end_x, end_y] = on_curve(end);
  const HalfPlane after_start{-start_y, start_x};
  const HalfPlane before_end{end_y, -end_x};
  // Rounding would let a narrow slice show behind its own tip.
  const HalfPlane before_tip{(start_x + end_x) / 2, (start_y + end_y) / 2};
  const float sweep = end - start;
  ellipse.for_each_row([&](int y, int x) {
    // The halves of a row are clipped separately, and the middle column belongs to the left one.
    const int middle = ellipse.width % 2;
    for (const Stretch half : {Stretch{-x, -middle}, Stretch{2 - middle, x}}) {
      const Stretch after = after_start.clip(y, half);
      const Stretch before = before_end.clip(y, half);
      if (sweep >= 180) {
        ellipse.add(y, after, image, spans);
        ellipse.add(y, before, image, spans);
      } else {
        ellipse.add(y, common_part(common_part(after, before), sweep < 90 ? before_tip.clip(y, half) : half),
                    image, spans);
      }
    }
  });
}

/// Adds a ring for each segment of a line: a quadrilateral, or one pixel if the segment has no length.
void add_segments(std::span<const double> coordinates, int width, Shapes& rings) {
  for (std::size_t at = 0; at + 3 < coordinates.size(); at += 2) {
    const double x0 = to_pixel(coordinates[at]);
    const double y0 = to_pixel(coordinates[at + 1]);
    const double x1 = to_pixel(coordinates[at + 2]);
    const double y1 = to_pixel(coordinates[at + 3]);
    const double length = std::hypot(x1 - x0, y1 - y0);
    const auto offset = [&](int reach, double extent) {
      const double exact = length == 0 ? 0 : reach / length * extent;
      return std::copysign(std::ceil(std::abs(exact) - 0.5), exact);
    };
    // An even width has one more pixel on one side than on the other.
    const double left = offset((width - 1) / 2, y1 - y0);
    const double right = offset(width / 2, y1 - y0);
    const double up = offset((width - 1) / 2, x1 - x0);
    const double down = offset(width / 2, x1 - x0);
    rings.add_ring(
        std::array{x0 - left, y0 + down, x1 - left, y1 + down, x1 + right, y1 - up, x0 + right, y0 - up});
  }
}

/// The direction of a segment in degrees, clockwise from up.
double bearing(std::span<const double> ends) {
  const double degrees = std::atan2(ends[2] - ends[0], ends[1] - ends[3]) * (180 / pi);
  return degrees < 0 ? degrees + 360 : degrees;
}

/// Rounds the outside of the turn at the second of three points.
void add_joint(std::span<const double> points, int width, Size image, Shapes& rings,
               std::vector<RowSpan>& spans) {
  const double in = bearing(points.first(4));
  const double out = bearing(points.last(4));
  if (in == out) return;
  const bool turns_left = out > in ? out - 180 > in : out + 180 > in;
  const double outside_in = turns_left ? in + 90 : in - 90;
  const double outside_out = turns_left ? out + 90 : out - 90;
  const double x = points[2];
  const double y = points[3];
  const double half = width / 2.0;
  add_pie_slice({x - half + 1, y - half + 1, x + half - 1, y + half - 1},
                static_cast<float>((turns_left ? outside_out : outside_in) - 90),
                static_cast<float>((turns_left ? outside_in : outside_out) - 90), image, spans);
  // A thin line along the slice's straight sides closes the gaps between it and the segments.
  const auto on_rim = [&](double angle) {
    const double radians = (angle - 90) * (pi / 180);
    return std::pair(x + std::trunc((half - 1) * std::cos(radians)),
                     y + std::trunc((half - 1) * std::sin(radians)));
  };
  const auto [in_x, in_y] = on_rim(outside_in);
  const auto [out_x, out_y] = on_rim(outside_out);
  add_segments(std::array{in_x, in_y, x, y, out_x, out_y}, 3, rings);
}

}  // namespace

void pillow_rectangle(std::array<double, 4> corners, Size image, std::vector<RowSpan>& spans) {
  const int last_row = std::min(to_pixel(corners[3]), image.height - 1);
  for (int y = std::max(to_pixel(corners[1]), 0); y <= last_row; ++y)
    add_stretch(y, {to_pixel(corners[0]), to_pixel(corners[2])}, image, spans);
}

void pillow_ellipse(std::array<double, 4> corners, Size image, std::vector<RowSpan>& spans) {
  const Ellipse ellipse(corners);
  if (const int side = std::max(ellipse.width, ellipse.height); side > kMaxEllipseSide)
    throw InputError(fmt::format("a circle or an ellipse is {} pixels across, and the limit is {}", side,
                                 kMaxEllipseSide));
  ellipse.for_each_row([&](int y, int x) { ellipse.add(y, {-x, x}, image, spans); });
}

void pillow_line(std::span<const double> coordinates, int width, Size image, std::vector<RowSpan>& spans) {
  Shapes rings;
  add_segments(coordinates, width, rings);
  for (std::size_t at = 0; at + 5 < coordinates.size(); at += 2)
    add_joint(coordinates.subspan(at, 6), width, image, rings, spans);
  const std::uint32_t object = rings.end_object(image);
  RowFiller(image, Fill::pillow).append_spans(rings.view(), object, spans);
}

}  // namespace tensorprep
