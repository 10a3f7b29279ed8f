#pragma once

#include "lib/runs/job.hpp"

namespace tensorprep {

/// For `Work::padded_shape`: plans every item, each of which is one sample. Under `skip_failed`, an item that
/// would set a side and then fail is given its fault now.
std::optional<Shape> padded_shape_of_items(Listing& listing, const Recipe& recipe,
                                           const OutputOptions& options, Pipeline& pipeline);

}  // namespace tensorprep
