#pragma once

// What an EXIF orientation, 1 to 8, says of the stored picture: which corner is the upright one's top left.

#include "kernels/common/host_device.hpp"

namespace tensorprep {

TENSORPREP_HOST_DEVICE constexpr bool swaps_axes(int orientation) { return orientation >= 5; }

TENSORPREP_HOST_DEVICE constexpr bool starts_at_right(int orientation) {
  return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}

TENSORPREP_HOST_DEVICE constexpr bool starts_at_bottom(int orientation) {
  return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

}  // namespace tensorprep
