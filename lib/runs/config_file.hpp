#pragma once

#include <map>
#include <string>

namespace tensorprep {

/// Each key of a TOML file with its value as the command line would spell it.
/// @throws SettingError naming the file, and the line of a fault.
std::map<std::string, std::string> read_config_file(const std::string& path);

}  // namespace tensorprep
