#pragma once

#include <map>

#include "lib/common/bytes.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

/// Gives an i32 for each of a cloud's points, from a `.npy` file or from SemanticKITTI's `.label`. The result
/// may share the file's bytes. @throws InputError if it is neither, or has another number of labels.
Bytes read_point_labels(const Bytes& file, std::size_t points, Warnings& warnings);

using LabelMap = std::map<std::int32_t, std::int32_t>;

/// @throws InputError if the map lacks one of the labels.
void map_labels(std::span<std::int32_t> labels, const LabelMap& map);

}  // namespace tensorprep
