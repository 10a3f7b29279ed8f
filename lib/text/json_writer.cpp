#include "lib/text/json_writer.hpp"

#include <simdjson.h>

#include <nlohmann/json.hpp>

#include "lib/text/text.hpp"

namespace tensorprep {

Json to_json(std::string_view text) {
  return {nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

JsonObject& JsonObject::add_path(std::string_view key, std::string_view path) {
  add(key, path);
  if (simdjson::validate_utf8(path)) return *this;
  return add(std::string(key) + "_bytes", to_hex(path));
}

JsonObject& JsonObject::add_all(const JsonObject& other) {
  members_.append(members_.empty() || other.members_.empty() ? "" : ",").append(other.members_);
  return *this;
}

}  // namespace tensorprep
