#pragma once

// Point cloud files of every format, as rows of f32.

#include <array>
#include <optional>

#include "lib/codecs/cloud/value_range.hpp"
#include "lib/codecs/file_view.hpp"
#include "lib/codecs/tensor/array.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

struct CloudReading {
  /// A name for each value of a point. PCD and PLY columns are picked by them; other files only have to have
  /// as many.
  std::vector<std::string> fields;
  bool fields_are_required = false;  ///< If not, a missing one after the first three is filled with 0.
  Element headerless_element = Element::f32;
  bool layout_was_given = false;  ///< Then a file without a header is taken for a scan, whatever its name.
  std::optional<std::array<double, 3>> origin;
  std::optional<float> intensity_scale;
  /// If set, this gets the range of every field that the file has, as stored, whether it is wanted or not.
  std::vector<ValueRange>* stored_ranges = nullptr;
};

/// The column that `--intensity-scale` multiplies: the field of that name, or else the first like
/// `scalar_Intensity`, or else the fourth.
std::size_t intensity_column(std::span<const std::string> fields);

/// The most points that a file can have, if its size and its first bytes tell. So one of gigabytes need not
/// be read to be planned or refused. @throws Error if it has too many points, or is certainly no cloud that
/// can be read.
std::optional<std::size_t> max_points_of(const FileView& file, std::string_view name,
                                         const CloudReading& reading);

/// `name` is the file's path. Its `.bin`, or its being a pipe, is what marks a headerless cloud.
/// @throws Error if the file is no cloud that can be read, is damaged, or has too many points.
Bytes read_cloud(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
