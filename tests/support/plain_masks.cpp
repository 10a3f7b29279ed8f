#include "tests/support/plain_masks.hpp"

#include <algorithm>
#include <cmath>

namespace tensorprep::test {
namespace {

using Fine = std::array<int, 2>;

int plus_half_truncated(double value) { return static_cast<int>(std::trunc(value + 0.5)); }

/// Flips each column that the edge crosses, at the crossing's row.
void walk_edge(Fine from, Fine to, Size size, Bitmap& flips) {
  const int along = std::abs(to[0] - from[0]) >= std::abs(to[1] - from[1]) ? 0 : 1;
  if (from[along] > to[along]) std::swap(from, to);
  const int steps = to[along] - from[along];
  const auto point = [&](int step) {
    Fine fine{};
    fine[along] = from[along] + step;
    fine[1 - along] = plus_half_truncated(
        from[1 - along] + static_cast<double>(to[1 - along] - from[1 - along]) / steps * step);
    return fine;
  };
  for (int step = 0; step < steps; ++step) {
    const Fine here = point(step);
    const Fine next = point(step + 1);
    const int left = std::min(here[0], next[0]);
    if (here[0] == next[0] || left % 5 != 2 || left / 5 >= size.width) continue;
    const int row = std::max(0, static_cast<int>(std::ceil((std::min(here[1], next[1]) + 0.5) / 5 - 0.5)));
    if (row < size.height) flips[row * size.width + left / 5] ^= 1;
  }
}

}  // namespace

Bitmap plain_fill(const std::vector<Ring>& rings, Size size) {
  Bitmap mask(static_cast<std::size_t>(size.width) * size.height);
  for (const Ring& ring : rings) {
    Bitmap inside(mask.size());
    const auto vertex = [&](std::size_t at) {
      return Fine{plus_half_truncated(5 * ring[at % ring.size()]),
                  plus_half_truncated(5 * ring[at % ring.size() + 1])};
    };
    for (std::size_t at = 0; at < ring.size(); at += 2) walk_edge(vertex(at), vertex(at + 2), size, inside);
    for (std::size_t at = size.width; at < mask.size(); ++at) inside[at] ^= inside[at - size.width];
    for (std::size_t at = 0; at < mask.size(); ++at) mask[at] |= inside[at];
  }
  return mask;
}

Bounds plain_box(const Bitmap& mask, Size size) {
  Bounds box{size.width, size.height, 0, 0};
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      if (mask[y * size.width + x] == 0) continue;
      box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x + 1), y + 1};
    }
  }
  return box.empty() ? Bounds{} : box;
}

Bitmap plain_target(std::vector<Ring> rings, std::span<const float> box, const TargetSettings& settings) {
  for (Ring& ring : rings) {
    for (std::size_t at = 0; at < ring.size(); ++at) {
      const float origin = box[at % 2];
      const float side = box[2 + at % 2] - origin;
      ring[at] = settings.rule == TargetRule::maskrcnn
                     ? static_cast<float>(settings.size) / std::max(side, 1.0F) *
                           (static_cast<float>(ring[at]) - origin)
                     : (ring[at] - origin) * (settings.size / std::max<double>(side, 0.1));
    }
  }
  return plain_fill(rings, {settings.size, settings.size});
}

}  // namespace tensorprep::test
