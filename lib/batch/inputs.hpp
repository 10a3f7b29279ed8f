#pragma once

#include "lib/batch/destination.hpp"

namespace tensorprep {

/// The inputs in order, with their outputs' names. Within folders only `extensions` count, in any case.
/// What cannot be listed or holds no input becomes an item with a fault.
/// @throws UsageError if an input lies outside `--root`; Error if the list cannot be read.
std::vector<Item> find_inputs(const RunOptions& options, std::span<const std::string_view> extensions,
                              const Destination& destination);

}  // namespace tensorprep
