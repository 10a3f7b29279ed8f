#pragma once

// The jobs by their names.

#include "lib/recipes/setting.hpp"

namespace tensorprep {

/// What each of a job's settings is unless it is given, as a JSON object. It is empty if there is no such
/// job.
Json default_settings(std::string_view job);

}  // namespace tensorprep
