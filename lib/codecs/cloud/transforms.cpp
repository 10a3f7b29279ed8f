#include "lib/codecs/cloud/transforms.hpp"

#include <cmath>

namespace tensorprep {
namespace {

using Vector = std::array<double, 4>;

double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  for (std::size_t at = 0; at < a.size(); ++at) sum = std::fma(a[at], b[at], sum);
  return sum;
}

/// pyquaternion leaves a quaternion as it is if it is this close to the length 1.
Vector normalised(Vector quaternion) {
  const double squares = dot(quaternion, quaternion);
  if (std::abs(1 - squares) < 1e-14) return quaternion;
  for (double& part : quaternion) part /= std::sqrt(squares);
  return quaternion;
}

}  // namespace

Transform transform_of(const Pose& pose) {
  const auto [w, x, y, z] = normalised(pose.rotation);
  // The last three rows of the matrices that multiply by the quaternion from the left and from the right.
  const std::array<Vector, 3> left{{{x, w, -z, y}, {y, z, w, -x}, {z, -y, x, w}}};
  const std::array<Vector, 3> right{{{x, w, z, -y}, {y, -z, w, x}, {z, y, -x, w}}};
  Transform matrix;
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t column = 0; column < 3; ++column)
      matrix[4 * row + column] = dot(left[row], right[column]);
    matrix[4 * row + 3] = pose.translation[row];
  }
  return matrix;
}

Transform inverse_of(const Transform& rigid) {
  Transform inverse;
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t column = 0; column < 3; ++column) inverse[4 * row + column] = rigid[4 * column + row];
    inverse[4 * row + 3] =
        -dot({rigid[4 + row], rigid[row], rigid[8 + row]}, {rigid[7], rigid[3], rigid[11]});
  }
  return inverse;
}

Transform product_of(const Transform& left, const Transform& right) {
  Transform product;
  for (std::size_t at = 0; at < product.size(); ++at) {
    const std::size_t column = at % 4;
    const double* const row = &left[at - column];
    product[at] = dot({row[0], row[1], row[2], row[3]},
                      {right[column], right[4 + column], right[8 + column], column == 3 ? 1.0 : 0.0});
  }
  return product;
}

Transform through_lidar2sensor(const Transform& rigid) {
  const Transform inverse = inverse_of(rigid);
  Transform applied;
  for (std::size_t at = 0; at < applied.size(); ++at)
    applied[at] = static_cast<float>(at % 4 == 3 ? -inverse[at] : rigid[at]);
  return applied;
}

}  // namespace tensorprep
