#pragma once

#include <map>

#include "lib/engine/pipeline.hpp"

namespace tensorprep {

/// The shape of each sample's first array, from its header. It is empty for a sample that cannot be planned,
/// which fails again, and is reported, in its turn.
std::vector<Shape> planned_shapes(std::size_t count, const std::function<Sample(std::size_t)>& sample_at,
                                  const Recipe& recipe, Pipeline& pipeline);

/// For `Planning::padded_shape`: the shape that holds the rows of all these. There is none if all are empty.
std::optional<Shape> padded_shape_of(std::span<const Shape> shapes);

/// Runs each sample that would set a side of the padded shape, so that one which fails changes nothing for
/// the others. Returns the messages of those that fail, and empties their shapes.
std::map<std::size_t, std::string> drop_failing_largest(std::vector<Shape>& shapes,
                                                        const std::function<Sample(std::size_t)>& sample_at,
                                                        const Recipe& recipe, Pipeline& pipeline);

}  // namespace tensorprep
