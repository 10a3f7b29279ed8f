#pragma once

#include "app/flag_kinds.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// The flags besides the size that decide how a picture is resized.
std::vector<Flag> resizing_flags(ImageSettings& settings);

/// Those that decide where a letterboxed picture lies in its canvas.
std::vector<Flag> placing_flags(ImageSettings& settings);

}  // namespace tensorprep
