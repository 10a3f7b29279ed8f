#pragma once

#include "lib/recipes/model/model_files.hpp"
#include "lib/recipes/model/processor_classes.hpp"

namespace tensorprep {

/// The settings that give what the processor does. Those that it does not mention stay as `ImageSettings` has
/// them. Without a `backend`, it is the one that `AutoImageProcessor` picks.
/// @throws Error naming what cannot be reproduced, and the settings that would come nearest.
SettingTexts settings_of_processor(const ModelFiles& files, std::optional<Backend> backend,
                                   Warnings& warnings);

/// The settings of a class where a file says nothing but its name.
SettingTexts default_settings_of(const ProcessorClass& processor);

/// The class's name as the file has it, or empty.
std::string processor_named_in(const nlohmann::json& config);

}  // namespace tensorprep
