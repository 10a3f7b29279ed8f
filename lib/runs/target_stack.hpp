#pragma once

#include "lib/engine/pipeline.hpp"
#include "lib/runs/target_rows.hpp"
#include "lib/sinks/file_sink.hpp"

namespace tensorprep {

/// The one file of a run's targets. It records each image of the first pass, and runs the second at the end.
std::unique_ptr<FileSink> make_target_stack(const SinkContext& context, TargetRows& rows, Pipeline& pipeline);

}  // namespace tensorprep
