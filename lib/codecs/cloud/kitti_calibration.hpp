#pragma once

#include <array>
#include <string_view>

namespace tensorprep {

/// The matrices that lead from the lidar to the left colour camera's picture, each row by row.
struct KittiCalibration {
  std::array<double, 12> lidar_to_camera{};
  std::array<double, 9> rectification{1, 0, 0, 0, 1, 0, 0, 0, 1};
  std::array<double, 12> projection{};
};

/// Reads the text files of KITTI's object, tracking and odometry sets.
/// @throws InputError if a matrix is missing or malformed.
KittiCalibration read_kitti_calibration(std::string_view text);

}  // namespace tensorprep
