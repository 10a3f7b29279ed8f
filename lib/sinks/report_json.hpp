#pragma once

#include "lib/recipes/result.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

/// The members that a sample's report adds to its record in the manifest.
JsonObject report_json(const Report& report);

}  // namespace tensorprep
