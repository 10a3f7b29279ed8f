#include "kernels/mask/pillow_ring.hpp"

#include <bit>

namespace tensorprep {

PillowRing::Corner& PillowRing::find(std::uint64_t name) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::size_t mask = corners_.size() - 1;
  std::size_t slot = name * kGoldenRatio >> std::countl_zero(mask);
  while (corners_[slot].first != nullptr && corners_[slot].name != name) slot = (slot + 1) & mask;
  return corners_[slot];
}

std::span<const PillowEdge> PillowRing::edges(const PixelRing& ring) {
  const int last_row = ring.last_row();
  edges_.clear();
  for (std::size_t index = 0; index < ring.size(); ++index) edges_.emplace_back(ring, index, last_row);
  // An edge has up to two corners, so a slot is always free.
  corners_.assign(std::bit_ceil(2 * ring.size() + 2), {});
  for (PillowEdge& edge : edges_) {
    for (const int end : {PillowEdge::kTop, PillowEdge::kBottom}) {
      if (!edge.makes_corner(end)) continue;
      const std::uint64_t name = edge.corner(end);
      if (Corner& corner = find(name); corner.first == nullptr) {
        corner = {name, &edge};
      } else {
        edge.join_corner(end, *corner.first);
      }
    }
  }
  return edges_;
}

}  // namespace tensorprep
