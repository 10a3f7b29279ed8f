#pragma once

// Checked before memory is allocated, so that a damaged header cannot exhaust the machine.

#include "lib/common/require.hpp"

namespace tensorprep {

constexpr std::int64_t kDefaultMostPixels = std::int64_t{1} << 28;
constexpr std::uint64_t kMostPoints = std::uint64_t{1} << 28;
constexpr std::uint64_t kMostResultBytes = std::uint64_t{8} << 30;
constexpr std::uint64_t kMostJsonBytes = (std::uint64_t{4} << 30) - 1;
constexpr int kMostJsonDepth = 64;
constexpr double kMostCoordinate = 1e8;

inline void check_pixel_limit(std::int64_t width, std::int64_t height, std::int64_t most_pixels) {
  require(width > 0 && height > 0, "its size is {}x{}", width, height);
  require(width <= most_pixels / height, "{}x{} is more than {} pixels; --max-pixels raises the limit", width,
          height, most_pixels);
}

inline void check_point_limit(std::uint64_t points) {
  require(points <= kMostPoints, "{} points are more than the limit of 2^28", points);
}

inline void check_result_limit(double bytes) {
  require(bytes <= kMostResultBytes, "its result would take {:.1f} GiB; the limit is 8 GiB",
          bytes / (1 << 30));
}

}  // namespace tensorprep
