#pragma once

#include <string_view>

#include "lib/codecs/cloud/point_labels.hpp"

namespace tensorprep {

/// The class that each stored label stands for, from the `learning_map` of SemanticKITTI's YAML file, or from
/// a plain mapping of integers in YAML or JSON. @throws InputError
LabelMap read_label_map(std::string_view text);

}  // namespace tensorprep
