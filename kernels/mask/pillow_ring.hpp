#pragma once

#include <vector>

#include "kernels/mask/pillow_edge.hpp"

namespace tensorprep {

/// Makes the edges of one ring after another on the CPU, in memory that it reuses.
class PillowRing {
 public:
  /// The ring's edges with their corners joined. They are valid until the next call.
  std::span<const PillowEdge> edges(const PixelRing& ring);

 private:
  struct Corner {
    std::uint64_t name = 0;
    const PillowEdge* first = nullptr;
  };

  /// The slot of the hash table that holds this corner, or the free one where it belongs.
  Corner& find(std::uint64_t name);

  std::vector<PillowEdge> edges_;
  std::vector<Corner> corners_;
};

}  // namespace tensorprep
