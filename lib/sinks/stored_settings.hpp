#pragma once

// Whether two runs had the same settings is decided by the values in their manifests' first lines, and not by
// the text. So a folder stays usable when a later release adds a setting, reorders them, or writes a number
// differently.

#include <string>
#include <string_view>

namespace tensorprep {

/// The same text for any two headers that mean the same: its settings are sorted, and those at their defaults
/// are left out. A shard's part stays at the end. A line that is no header comes back as it is.
std::string comparable_header(std::string_view header);

/// Names the first few settings that differ, each with both values: "`size` is 640x640 there and 320x320
/// here".
std::string settings_difference(std::string_view there, std::string_view here);

}  // namespace tensorprep
