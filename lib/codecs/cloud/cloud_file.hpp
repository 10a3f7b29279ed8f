#pragma once

// Point cloud files of every format, as rows of f32.

#include <array>
#include <map>
#include <optional>

#include "lib/codecs/cloud/value_range.hpp"
#include "lib/codecs/file_view.hpp"
#include "lib/codecs/tensor/array.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

struct StoredField;

/// A column that has one value for all points, and so need not be in the file.
struct ConstantColumn {
  float value = 0;
  std::string spelling;  ///< `NAME=VALUE`, as it was given. It is empty if no setting asked for the constant.
};

struct CloudReading {
  /// A name for each value of a point. A file's columns are picked by them. A .bin or .npy whose columns have
  /// no names only has to have as many.
  std::vector<std::string> fields;
  bool fields_are_required = false;  ///< If not, a missing one after the first three is filled with 0.
  Element headerless_element = Element::f32;
  std::size_t point_values = 0;                     ///< The width of a .bin or .npy, if it was given.
  std::vector<std::string> point_fields;            ///< The names of the columns of a .bin or .npy.
  std::map<std::size_t, ConstantColumn> constants;  ///< By their places in `fields`.
  std::optional<std::string> label_field;
  std::optional<std::array<double, 3>> origin;
  bool finds_origin = false;  ///< The origin is the floor of each cloud's least coordinates.
  std::optional<float> intensity_scale;
  bool intensity_tanh = false;  ///< It follows the scale.
  /// If set, this gets every field that the file has, with its range, whether it is wanted or not.
  std::vector<StoredField>* stored_fields = nullptr;
};

struct Cloud {
  Bytes values;  ///< f32, with one value for each of `CloudReading::fields` in each point.
  Bytes labels;  ///< One i32 for each point, if there is a `label_field`.
  std::optional<std::array<double, 3>> found_origin;  ///< Under `finds_origin`. It has been subtracted.
};

/// The same reading, except that `column` is `value` whatever the file holds. As with any constant, a .bin or
/// .npy needs `point_fields` for that.
inline CloudReading with_constant(CloudReading reading, std::size_t column, float value) {
  reading.constants[column] = {value};
  return reading;
}

/// The column that is taken for the intensity: the field of that name, or else the first like
/// `scalar_Intensity`, or else the fourth.
std::size_t intensity_column(std::span<const std::string> fields);

/// The most points that a file can have, if its size and its first bytes tell. So one of gigabytes need not
/// be read to be planned or refused. @throws Error if it has too many points, or is certainly no cloud that
/// can be read.
std::optional<std::size_t> max_points_of(const FileView& file, std::string_view name,
                                         const CloudReading& reading);

/// `name` is the file's path. Its `.bin`, or its being a pipe, is what marks a headerless cloud.
/// @throws Error if the file is no cloud that can be read, is damaged, or has too many points.
Cloud read_cloud(const Part& file, std::string_view name, const CloudReading& reading, Warnings& warnings);

/// The same for a file in memory. The values may share its bytes, and change them.
Cloud read_cloud(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
