#pragma once

#include <array>
#include <functional>
#include <optional>

#include "kernels/runtime/pinned.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

/// Brings results back through two pinned buffers: one fills while the caller works on the other.
class DownloadRing {
 public:
  using Parts = std::vector<std::span<const std::byte>>;

  /// Calls `take` for each item in turn, with its parts in host memory that lasts until the call returns.
  /// Any DeviceMemoryError comes before the first call.
  void fetch(std::span<const Parts> items, Stream stream,
             const std::function<void(std::size_t, const Parts&)>& take);

 private:
  std::array<std::optional<PinnedBuffer>, 2> halves_;
};

}  // namespace tensorprep
