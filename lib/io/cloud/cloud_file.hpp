#pragma once

// Point cloud files of every format, as rows of f32.

#include <array>
#include <optional>

#include "lib/common/warnings.hpp"
#include "lib/io/tensor/array.hpp"

namespace tensorprep {

struct CloudReading {
  /// A name for each value of a point. PCD and PLY columns are picked by them; other files only have to have
  /// as many.
  std::vector<std::string> fields;
  bool fields_are_required = false;  ///< If not, a missing one after the first three is filled with 0.
  Element headerless_element = Element::f32;
  std::optional<std::array<double, 3>> origin;
  std::optional<float> intensity_scale;
};

/// `name` is the file's path, whose `.bin` is all that marks a headerless cloud.
/// @throws Error if the file is no cloud that can be read, is damaged, or has too many points.
Bytes read_cloud(const Bytes& file, std::string_view name, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
