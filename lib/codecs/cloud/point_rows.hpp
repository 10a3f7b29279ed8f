#pragma once

#include "lib/codecs/cloud/picks.hpp"

namespace tensorprep {

/// A label must be a whole number that fits an i32.
inline bool is_point_label(double value) {
  return value >= INT32_MIN && value <= INT32_MAX && static_cast<std::int32_t>(value) == value;
}

/// Makes a cloud from a file's columns, which may come a block of points at a time.
class PointRows {
 public:
  /// @throws Error past the limits on points and memory.
  PointRows(std::size_t points, Picks picks, const CloudReading& reading, Warnings& warnings);

  [[nodiscard]] std::size_t points() const { return points_; }

  /// Takes the next `count` points. `columns` has an entry for each of the file's fields.
  /// @throws Error if a label is not an i32.
  void append(std::span<const StoredColumn> columns, std::size_t count);

  Cloud finish() &&;

  /// For columns that hold all of the points.
  Cloud from_columns(std::span<const StoredColumn> columns) &&;

 private:
  /// The coordinates along one axis, as stored. They wait here while the origin is not known.
  struct HeldAxis {
    Bytes numbers;
    StoredColumn column;
  };

  void append_values(std::span<const StoredColumn> picked, std::size_t start, std::size_t count);
  void append_labels(const StoredColumn& from, std::size_t start, std::size_t count);
  void hold(const StoredColumn& from, std::size_t start, std::size_t count, HeldAxis& axis) const;
  void narrow(std::span<const double> values, std::size_t first_point, std::size_t column);
  [[nodiscard]] std::array<double, 3> floor_of_least_coordinates() const;

  std::size_t points_;
  std::size_t done_ = 0;
  Picks picks_;
  const CloudReading& reading_;
  Warnings& warnings_;
  std::optional<std::array<double, 3>> origin_;
  std::array<HeldAxis, 3> held_;
  // For each column after x, y and z, whose precision the grid judges.
  std::vector<ValueRange> narrowed_ranges_;
  Cloud cloud_;
};

}  // namespace tensorprep
