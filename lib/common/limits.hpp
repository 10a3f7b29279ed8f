#pragma once

// Checked before memory is allocated, so that a damaged header cannot exhaust the machine.

#include "lib/common/require.hpp"

namespace tensorprep {

constexpr std::int64_t kDefaultMaxPixels = std::int64_t{1} << 28;
constexpr std::uint64_t kMaxPoints = std::uint64_t{1} << 28;
constexpr std::uint64_t kMaxResultBytes = std::uint64_t{8} << 30;
constexpr std::uint64_t kMaxFileBytes = std::uint64_t{16} << 30;
constexpr std::uint64_t kMaxJsonBytes = (std::uint64_t{4} << 30) - 1;
constexpr std::size_t kMaxRegions = 65536;
constexpr std::size_t kMaxSweeps = 1000;
constexpr std::uint64_t kMaxYamlBytes = std::uint64_t{1} << 20;
constexpr std::uint64_t kMaxNamesBytes = std::uint64_t{16} << 20;  ///< A file with a class name on each line.
constexpr int kMaxJsonDepth = 64;                                  ///< It holds for YAML too.
constexpr double kMaxCoordinate = 1e8;

inline void check_pixel_limit(std::int64_t width, std::int64_t height, std::int64_t max_pixels) {
  require(width > 0 && height > 0, "its size is {}x{}", width, height);
  require(width <= max_pixels / height, "{}x{} is more than {} pixels; `max-pixels` raises the limit", width,
          height, max_pixels);
}

inline void check_file_limit(std::uint64_t bytes, std::uint64_t max_bytes = kMaxFileBytes) {
  require(bytes <= max_bytes, "it is larger than the limit of {} MiB", (max_bytes + 1) >> 20);
}

inline void check_point_limit(std::uint64_t points) {
  require(points <= kMaxPoints, "{} points are more than the limit of 2^28", points);
}

inline void check_region_limit(std::uint64_t regions) {
  require(regions <= kMaxRegions, "it has {} regions, and the limit is {}", regions, kMaxRegions);
}

inline void check_sweep_limit(std::uint64_t sweeps) {
  require(sweeps <= kMaxSweeps, "it has {} sweeps, and the limit is {}", sweeps, kMaxSweeps);
}

inline void check_result_limit(double bytes) {
  require(bytes <= kMaxResultBytes, "its result would take {:.1f} GiB; the limit is 8 GiB",
          bytes / (1 << 30));
}

}  // namespace tensorprep
