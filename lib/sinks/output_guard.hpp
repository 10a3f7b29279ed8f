#pragma once

// What is checked of a run's output names before anything is written.

#include "lib/sinks/output_names.hpp"

namespace tensorprep {

/// @throws SettingError if two outputs would share a name, or one would replace an input or a file that is
/// not ours.
void check_output_names(const Listing& listing, const ResultLayout& layout, const Destination& destination,
                        const OutputOptions& options);

}  // namespace tensorprep
