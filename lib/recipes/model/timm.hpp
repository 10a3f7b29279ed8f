#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lib/recipes/setting.hpp"

namespace tensorprep {

/// The settings that give what `timm.data.create_transform` does under a model's `pretrained_cfg`.
/// @throws Error naming what cannot be reproduced.
SettingTexts settings_of_timm(const nlohmann::json& pretrained);

}  // namespace tensorprep
