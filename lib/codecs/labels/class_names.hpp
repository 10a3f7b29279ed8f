#pragma once

// The names of classes, for label formats whose files do not list them.

#include <span>
#include <string>
#include <vector>

namespace tensorprep {

/// One name on each line, without the blank lines and the spaces around a name. @throws InputError
std::vector<std::string> read_name_lines(std::string_view text);

/// The `names` of an Ultralytics data set, which are a list or a map from 0 on. @throws InputError
std::vector<std::string> read_yaml_names(std::string_view text);

/// Cityscapes' classes, each at its labelId.
std::span<const std::string_view> cityscapes_names();

/// Cityscapes gives this class a negative id, and does not draw it.
constexpr std::string_view kUndrawnCityscapesName = "license plate";

}  // namespace tensorprep
