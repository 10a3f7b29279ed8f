#pragma once

#include "lib/engine/pipeline.hpp"
#include "lib/sinks/file_sink.hpp"
#include "lib/sources/given_boxes.hpp"
#include "tensorprep/masks.hpp"

namespace tensorprep {

/// The sink of the survey of targets. It writes each image's record as that comes. Its `finish` then runs the
/// second pass, which draws the rows in the order of the annotations, or of `boxes` if there are any.
std::unique_ptr<FileSink> make_target_stack(const SinkContext& context, AnnotationListing& listing,
                                            const TargetSettings& settings,
                                            std::optional<std::vector<GivenBox>> boxes, Pipeline& pipeline);

}  // namespace tensorprep
