#include "lib/codecs/cloud/kitti_calibration.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "lib/common/require.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

struct Matrix {
  std::vector<std::string_view> names;  // Those of the object set, and then of the others.
  std::span<double> values;
  std::string_view found_as;
};

void read_matrix(std::string_view name, std::string_view text, Matrix& matrix) {
  require(matrix.found_as.empty(), "it has {} already", matrix.found_as);
  matrix.found_as = name;
  const std::vector<std::string_view> words = split_words(text);
  require(words.size() == matrix.values.size(), "{} has {} values, not {}", name, words.size(),
          matrix.values.size());
  for (std::size_t at = 0; at < words.size(); ++at) {
    matrix.values[at] = parse_real<double>(words[at]).value_or(NAN);
    require(std::isfinite(static_cast<float>(matrix.values[at])), "{} has '{}', which is not a finite number",
            name, excerpt(words[at]));
  }
  require(std::ranges::count(matrix.values, 0.0) != std::ssize(words), "{} is all zeros", name);
}

}  // namespace

KittiCalibration read_kitti_calibration(std::string_view text) {
  KittiCalibration calibration;
  std::array matrices{Matrix{{"P2"}, calibration.projection},
                      Matrix{{"Tr_velo_to_cam", "Tr_velo_cam", "Tr"}, calibration.lidar_to_camera},
                      Matrix{{"R0_rect", "R_rect"}, calibration.rectification}};
  text = without_bom(text);
  check_line_ends(text);
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view row = trimmed(take_until(text, '\n'));
    const std::string_view name = row.substr(0, row.find_first_of(": \t"));
    std::string_view values = trimmed(row.substr(name.size()));
    if (values.starts_with(':')) values.remove_prefix(1);
    for (Matrix& matrix : matrices) {
      if (std::ranges::count(matrix.names, name) != 0)
        explained(fmt::format("line {}", line), [&] { read_matrix(name, values, matrix); });
    }
  }
  // The odometry set's Tr leads to the rectified camera by itself.
  for (const Matrix& matrix : std::span(matrices).first(matrices[1].found_as == "Tr" ? 2 : 3))
    require(!matrix.found_as.empty(), "it has no {}, as KITTI's calibrations do", matrix.names.front());
  return calibration;
}

}  // namespace tensorprep
