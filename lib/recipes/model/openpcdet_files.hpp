#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace tensorprep {

/// An OpenPCDet YAML file, with each `_BASE_CONFIG_` merged in. `paths` gets every file that was read.
/// @throws InputError naming the file.
nlohmann::json read_openpcdet_config(const std::string& path, std::vector<std::string>& paths);

}  // namespace tensorprep
