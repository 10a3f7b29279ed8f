#include "lib/codecs/cloud/point_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/float_bits.hpp"
#include "lib/common/limits.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kBlockPoints = 512;  // So that each column finds the rows still in cache.

/// The values of one column in a block of points.
class Block {
 public:
  // NOLINTNEXTLINE(*-member-init): `decode` fills the values.
  Block(const StoredColumn& from, std::size_t start, std::size_t count) : count_(count) {
    from.decode(start, {values_.data(), count});
  }

  [[nodiscard]] std::span<const double> values() const { return {values_.data(), count_}; }

 private:
  std::array<double, kBlockPoints> values_;
  std::size_t count_;
};

StoredColumn column_of(const Pick& pick, std::span<const StoredColumn> columns) {
  if (!pick.field) return {reinterpret_cast<const std::uint8_t*>(&pick.constant), 0, Element::f32};
  StoredColumn column = columns[*pick.field];
  if (pick.colour_byte) {
    if (column.element == Element::f32) column.element = Element::u32;
    column.decoding = {.first_bit = 8 * *pick.colour_byte, .bits = 8};
  }
  return column;
}

bool is_plain_f32(const StoredColumn& column) {
  return column.element == Element::f32 && !column.decoding.is_scaled;
}

/// Whether the first four columns are f32 that lie side by side, so that one instruction moves them all.
bool begin_with_four_f32(std::span<const StoredColumn> columns) {
  for (std::size_t index = 0; index < 4; ++index) {
    if (index == columns.size() || !is_plain_f32(columns[index]) ||
        columns[index].stride != columns[0].stride ||
        columns[index].first != columns[0].first + index * sizeof(float))
      return false;
  }
  return true;
}

template <std::size_t kBytes>
void copy_strided(const StoredColumn& from, std::size_t start, std::size_t count, void* to,
                  std::size_t to_stride) {
  const std::size_t stride = from.stride;
  const std::uint8_t* const first = from.first + start * stride;
#pragma GCC unroll 4
  for (std::size_t point = 0; point < count; ++point)
    std::memcpy(static_cast<std::uint8_t*>(to) + point * to_stride, first + point * stride, kBytes);
}

}  // namespace

PointRows::PointRows(std::size_t points, Picks picks, const CloudReading& reading, Warnings& warnings)
    : points_(points),
      picks_(std::move(picks)),
      reading_(reading),
      warnings_(warnings),
      origin_(reading.origin),
      narrowed_ranges_(picks_.values.size()) {
  check_point_limit(points);
  cloud_.values =
      allocate_array({"", Element::f32, {static_cast<std::int64_t>(points), std::ssize(picks_.values)}}).data;
  if (picks_.label) cloud_.labels = Bytes(points * sizeof(std::int32_t));
}

void PointRows::append(std::span<const StoredColumn> columns, std::size_t count) {
  std::vector<StoredColumn> picked;
  picked.reserve(picks_.values.size());
  for (const Pick& pick : picks_.values) picked.push_back(column_of(pick, columns));
  for (std::size_t start = 0; start < count; start += kBlockPoints) {
    const std::size_t points = std::min(kBlockPoints, count - start);
    append_values(picked, start, points);
    if (picks_.label) append_labels(column_of(*picks_.label, columns), start, points);
    for (std::size_t field = 0; reading_.stored_fields != nullptr && field < columns.size(); ++field) {
      if (!columns[field].has_values) continue;
      const Block block(columns[field], start, points);
      ValueRange& range = (*reading_.stored_fields)[field].range;
      for (const double value : block.values()) range.include(value);
    }
    done_ += points;
  }
}

void PointRows::append_values(std::span<const StoredColumn> picked, std::size_t start, std::size_t count) {
  const std::size_t row_bytes = picked.size() * sizeof(float);
  for (std::size_t column = 0; column < picked.size(); ++column) {
    const StoredColumn& from = picked[column];
    std::uint8_t* const to = cloud_.values.data() + done_ * row_bytes + column * sizeof(float);
    // An f32 is copied untouched, since a packed colour may have the bits of a NaN.
    if (column < 3 && reading_.finds_origin) {
      hold(from, start, count, held_[column]);
    } else if (!is_plain_f32(from) || (column < 3 && origin_)) {
      narrow(Block(from, start, count).values(), done_, column);
    } else if (begin_with_four_f32(picked.subspan(column))) {
      copy_strided<4 * sizeof(float)>(from, start, count, to, row_bytes);
      column += 3;
    } else {
      copy_strided<sizeof(float)>(from, start, count, to, row_bytes);
    }
  }
}

void PointRows::append_labels(const StoredColumn& from, std::size_t start, std::size_t count) {
  const Block block(from, start, count);
  for (std::size_t point = done_; const double value : block.values()) {
    if (!is_point_label(value)) {
      fail("field '{}' is {} at point {}, and a label is a whole number that fits an i32",
           reading_.label_field.value_or(""), value, point);
    }
    cloud_.labels.as<std::int32_t>()[point++] = static_cast<std::int32_t>(value);
  }
}

void PointRows::hold(const StoredColumn& from, std::size_t start, std::size_t count, HeldAxis& axis) const {
  const std::size_t bytes = info_of(from.element).bytes;
  if (done_ == 0) {
    axis.numbers = Bytes(points_ * bytes);
    axis.column = {axis.numbers.data(), bytes, from.element, true, from.decoding};
  }
  constexpr std::array kCopies{copy_strided<1>, copy_strided<2>, copy_strided<4>, copy_strided<8>};
  kCopies[std::countr_zero(bytes)](from, start, count, axis.numbers.data() + done_ * bytes, bytes);
}

void PointRows::narrow(std::span<const double> values, std::size_t first_point, std::size_t column) {
  const std::size_t width = picks_.values.size();
  float* const to = &cloud_.values.as<float>()[first_point * width + column];
  const double origin = column < 3 && origin_ ? (*origin_)[column] : 0;
  for (std::size_t at = 0; at < values.size(); ++at)
    to[at * width] = with_quiet_nan(static_cast<float>(values[at] - origin));
  if (column < 3) return;
  ValueRange range = narrowed_ranges_[column];
  for (const double value : values) {
    if (value < range.min || value > range.max) range.include_unless_zero(value);
  }
  narrowed_ranges_[column] = range;
}

std::array<double, 3> PointRows::floor_of_least_coordinates() const {
  std::array<double, 3> least{INFINITY, INFINITY, INFINITY};
  for (std::size_t start = 0; start < points_; start += kBlockPoints) {
    const std::size_t count = std::min(kBlockPoints, points_ - start);
    const Block x(held_[0].column, start, count);
    const Block y(held_[1].column, start, count);
    const Block z(held_[2].column, start, count);
    for (std::size_t at = 0; at < count; ++at) {
      const std::array point{x.values()[at], y.values()[at], z.values()[at]};
      if (!std::isfinite(point[0]) || !std::isfinite(point[1]) || !std::isfinite(point[2])) continue;
      for (std::size_t axis = 0; axis < 3; ++axis) least[axis] = std::min(least[axis], point[axis]);
    }
  }
  for (double& value : least) value = std::isfinite(value) && value != 0 ? std::floor(value) : 0;
  return least;
}

Cloud PointRows::finish() && {
  if (reading_.finds_origin) {
    origin_ = cloud_.found_origin = floor_of_least_coordinates();
    for (std::size_t start = 0; start < points_; start += kBlockPoints) {
      for (std::size_t axis = 0; axis < 3; ++axis)
        narrow(Block(held_[axis].column, start, std::min(kBlockPoints, points_ - start)).values(), start,
               axis);
    }
  }
  for (std::size_t column = 3; column < picks_.values.size(); ++column)
    warn_if_type_loses(narrowed_ranges_[column], Element::f32, reading_.fields[column], warnings_);
  return std::move(cloud_);
}

Cloud PointRows::from_columns(std::span<const StoredColumn> columns) && {
  append(columns, points_);
  return std::move(*this).finish();
}

}  // namespace tensorprep
