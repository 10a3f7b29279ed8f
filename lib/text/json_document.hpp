#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace tensorprep {

/// Parses a small document. @throws Error with the line and column of a fault, or if it nests too deeply.
nlohmann::json parse_json_document(std::string_view text);

}  // namespace tensorprep
