#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace tensorprep {

/// Parses one document. Aliases and merge keys are expanded, and every key becomes a string. A scalar without
/// quotes is a null, a truth value or a decimal number if it looks like one, and otherwise a string.
/// @throws InputError with the line of a fault, or if the document is too long, too deep or repeats too much.
nlohmann::json parse_yaml_document(std::string_view text);

}  // namespace tensorprep
