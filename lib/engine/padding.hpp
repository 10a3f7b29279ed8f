#pragma once

#include <map>

#include "lib/engine/pipeline.hpp"

namespace tensorprep {

struct Padding {
  std::optional<Shape> shape;  ///< For `Planning::padded_shape`. There is none if no sample can be planned.
  /// The samples that were tried out and failed, with their messages.
  std::map<std::size_t, std::string> failures;
};

/// Finds the shape that holds the rows of `count` samples, from their headers. With `tries_out`, each sample
/// that would set a side is also run, so that one which fails changes nothing for the others.
Padding find_padding(std::size_t count, const std::function<Sample(std::size_t)>& sample_at,
                     const Recipe& recipe, Pipeline& pipeline, bool tries_out);

}  // namespace tensorprep
