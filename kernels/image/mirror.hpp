#pragma once

// A horizontal flip of a finished tensor, in place. torchvision also flips after it resizes, and the order
// shows, because a filter's rounding is not symmetric.

#include <span>

#include "kernels/common/host_device.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

struct MirrorWork {
  std::uint8_t* data = nullptr;
  std::size_t rows = 0;  ///< Those of all planes.
  int width = 0;
  int pixel_bytes = 0;  ///< One element if the channels are planes, or else one for each channel.

  /// The bytes in the left half of a row, each of which changes places with one in the right half.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::size_t half_row_bytes() const {
    return static_cast<std::size_t>(width / 2) * pixel_bytes;
  }

  TENSORPREP_HOST_DEVICE void swap_byte(std::size_t row, std::size_t x, std::size_t byte) const {
    std::uint8_t& left = data[(row * width + x) * pixel_bytes + byte];
    std::uint8_t& right = data[(row * width + width - 1 - x) * pixel_bytes + byte];
    const std::uint8_t held = left;
    left = right;
    right = held;
  }
};

void mirror_rows_cpu(const MirrorWork& work);

/// The data is device memory. Enqueues the batch and returns without waiting.
void mirror_rows_cuda(std::span<const MirrorWork> batch, Workspace& workspace);

}  // namespace tensorprep
