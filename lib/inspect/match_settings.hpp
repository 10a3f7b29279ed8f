#pragma once

#include "lib/inspect/match.hpp"
#include "lib/recipes/setting.hpp"

namespace tensorprep {

/// The preset that needs the fewest other settings to give the match's tensors, and those settings. The
/// default preset is left out.
SettingTexts fewest_settings(const Match& match, std::span<const Example> examples);

}  // namespace tensorprep
