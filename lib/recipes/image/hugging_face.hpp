#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lib/common/warnings.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// The settings of the Pillow-backed processor that a `preprocessor_config.json` or a `processor_config.json`
/// describes.
/// @throws Error naming what cannot be reproduced.
ImageSettings settings_from_hugging_face(const nlohmann::json& config, Warnings& warnings);

}  // namespace tensorprep
