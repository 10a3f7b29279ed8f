#include "tests/support/plain_fills.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tensorprep::test {
namespace {

using Whole = std::array<std::int64_t, 2>;

struct Side {
  Whole from;
  Whole to;

  [[nodiscard]] std::int64_t top() const { return std::min(from[1], to[1]); }
  [[nodiscard]] std::int64_t bottom() const { return std::max(from[1], to[1]); }
  [[nodiscard]] std::int64_t extent(int axis) const { return to[axis] - from[axis]; }
};

std::vector<Side> sides_of(const Ring& ring) {
  const auto whole = [&](std::size_t at) { return static_cast<std::int64_t>(ring[at % ring.size()]); };
  std::vector<Side> sides;
  for (std::size_t at = 0; at < ring.size(); at += 2)
    sides.push_back({{whole(at), whole(at + 1)}, {whole(at + 2), whole(at + 3)}});
  return sides;
}

struct PlainCanvas {
  Size size;
  Bitmap mask;

  void set(std::int64_t y, std::int64_t first, std::int64_t last) {
    if (y < 0 || y >= size.height) return;
    for (auto x = std::max<std::int64_t>(first, 0); x <= last && x < size.width; ++x)
      mask[y * size.width + x] = 1;
  }
};

float pillow_x(const Side& side, std::int64_t y) {
  const float slope = static_cast<float>(side.extent(0)) / static_cast<float>(side.extent(1));
  return static_cast<float>(y - side.from[1]) * slope + static_cast<float>(side.from[0]);
}

/// Where a side crosses the row of one of its ends, once it is drawn toward the next row of a sharp corner.
float pillow_corner_x(const Side& side, std::span<const Side> earlier, std::int64_t y) {
  const float x = pillow_x(side, y);
  const std::int64_t next = y == side.top() ? y + 1 : y - 1;
  for (const Side& other : earlier) {
    const bool ends_here = y == other.top() || y == other.bottom();
    if (!ends_here || next < other.top() || next > other.bottom()) continue;
    if (side.extent(0) == 0 || other.extent(0) == 0 || std::round(pillow_x(other, y)) != std::round(x))
      continue;
    const auto [left, right] = std::minmax({pillow_x(side, next), pillow_x(other, next)});
    if (x > right + 1) return std::round(right) + 1;
    return x < left - 1 ? std::round(left) - 1 : x;
  }
  return x;
}

void fill_as_pillow(std::vector<Side> sides, PlainCanvas& canvas) {
  if (sides.back().from == sides.back().to) sides.pop_back();
  std::int64_t last_row = 0;
  for (const Side& side : sides) {
    last_row = std::max(last_row, side.bottom());
    if (side.extent(1) == 0)
      canvas.set(side.top(), std::min(side.from[0], side.to[0]), std::max(side.from[0], side.to[0]));
  }
  for (int y = 0; y < canvas.size.height; ++y) {
    std::vector<float> crossings;
    for (std::size_t index = 0; index < sides.size(); ++index) {
      const Side& side = sides[index];
      if (side.extent(1) == 0 || y < side.top() || y > side.bottom()) continue;
      if (y == side.bottom() && y < last_row) {
        crossings.insert(crossings.end(), 2, pillow_x(side, y));
      } else if (y == side.top() || y == side.bottom()) {
        crossings.push_back(pillow_corner_x(side, std::span(sides).first(index), y));
      } else {
        crossings.push_back(pillow_x(side, y));
      }
    }
    std::ranges::sort(crossings);
    for (std::size_t at = 1; at < crossings.size(); at += 2) {
      const float first = std::floor(std::max(crossings[at - 1], 0.0F) + 0.5F);
      const float last = std::copysign(std::ceil(std::abs(crossings[at]) - 0.5F), crossings[at]);
      canvas.set(y, static_cast<std::int64_t>(first), static_cast<std::int64_t>(last));
    }
  }
}

/// Returns whether any of the side is left.
bool clip_as_opencv(Side& side, Size size) {
  const Whole last{size.width - 1, size.height - 1};
  for (const int axis : {1, 0}) {
    for (const int any : {0, 1}) {
      if (std::max(side.from[any], side.to[any]) < 0 || std::min(side.from[any], side.to[any]) > last[any])
        return false;
    }
    for (Whole* end : {&side.from, &side.to}) {
      const std::int64_t move = std::clamp<std::int64_t>((*end)[axis], 0, last[axis]) - (*end)[axis];
      if (move == 0) continue;
      (*end)[1 - axis] += static_cast<std::int64_t>(static_cast<double>(move * side.extent(1 - axis)) /
                                                    static_cast<double>(side.extent(axis)));
      (*end)[axis] += move;
    }
  }
  return true;
}

void walk_line(Side line, PlainCanvas& canvas) {
  if (line.extent(0) < 0) std::swap(line.from, line.to);
  const int major = std::abs(line.extent(1)) > line.extent(0) ? 1 : 0;
  const std::int64_t steps = std::abs(line.extent(major));
  Whole point = line.from;
  for (std::int64_t step = 0, error = steps; step <= steps; ++step) {
    canvas.set(point[1], point[0], point[0]);
    point[major] += line.extent(major) < 0 ? -1 : 1;
    error -= 2 * std::abs(line.extent(1 - major));
    if (error >= 0) continue;
    point[1 - major] += line.extent(1 - major) < 0 ? -1 : 1;
    error += 2 * steps;
  }
}

void fill_as_opencv(const std::vector<Side>& sides, PlainCanvas& canvas) {
  constexpr std::int64_t kOne = 65536;
  std::vector<std::vector<std::int64_t>> rows(canvas.size.height);
  for (const Side& side : sides) {
    Side clipped = side;
    if (clip_as_opencv(clipped, canvas.size)) walk_line(clipped, canvas);
    if (clipped.extent(1) == 0) clipped = {{clipped.from[0], side.from[1]}, {clipped.to[0], side.to[1]}};
    const Whole upper = side.extent(1) > 0 ? clipped.from : clipped.to;
    for (auto y = std::max<std::int64_t>(side.top(), 0); y < side.bottom() && y < canvas.size.height; ++y)
      rows[y].push_back(upper[0] * kOne + (y - upper[1]) * (clipped.extent(0) * kOne / clipped.extent(1)));
  }
  for (int y = 0; y < canvas.size.height; ++y) {
    std::ranges::sort(rows[y]);
    for (std::size_t at = 1; at < rows[y].size(); at += 2)
      canvas.set(y, (rows[y][at - 1] + kOne - 1) >> 16, rows[y][at] >> 16);
  }
}

}  // namespace

Bitmap plain_fill(const std::vector<Ring>& rings, Size size, Fill fill) {
  if (fill == Fill::pycocotools) return plain_fill(rings, size);
  PlainCanvas canvas{size, Bitmap(static_cast<std::size_t>(size.width) * size.height)};
  for (const Ring& ring : rings)
    fill == Fill::pillow ? fill_as_pillow(sides_of(ring), canvas) : fill_as_opencv(sides_of(ring), canvas);
  return canvas.mask;
}

Size size_of(const Drawing& drawing) {
  return {static_cast<int>(drawing.front().size()), static_cast<int>(drawing.size())};
}

Drawing to_drawing(const Bitmap& mask, Size size) {
  Drawing drawing(size.height);
  for (std::size_t at = 0; at < mask.size(); ++at) drawing[at / size.width] += mask[at] != 0 ? '#' : '.';
  return drawing;
}

}  // namespace tensorprep::test
