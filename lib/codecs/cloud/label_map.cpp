#include "lib/codecs/cloud/label_map.hpp"

#include <utility>

#include "lib/common/require.hpp"
#include "lib/text/text.hpp"
#include "lib/text/yaml_document.hpp"

namespace tensorprep {

LabelMap read_label_map(std::string_view text) {
  const nlohmann::json document = parse_yaml_document(text);
  const nlohmann::json& entries = document.contains("learning_map") ? document["learning_map"] : document;
  require(entries.is_object() && !entries.empty(),
          "it has no learning_map, and is no mapping of integers such as 10: 1");
  LabelMap map;
  for (const auto& [key, value] : entries.items()) {
    const std::int64_t from = parse_integer(key).value_or(INT64_MAX);
    const std::string_view digits = std::string_view(key).substr(key.starts_with('-') ? 1 : 0);
    require(!digits.starts_with('0') || digits.size() == 1 || from == INT64_MAX,
            "the key {} has a leading zero, which makes it octal to some readers of YAML", excerpt(key));
    const std::int64_t to = parse_integer(value.dump()).value_or(INT64_MAX);
    require(std::in_range<std::int32_t>(from) && std::in_range<std::int32_t>(to),
            "{}: {} is not a pair of 32-bit integers; give a learning_map, or a mapping such as 10: 1",
            excerpt(key), excerpt(value.dump()));
    map[static_cast<std::int32_t>(from)] = static_cast<std::int32_t>(to);
  }
  return map;
}

}  // namespace tensorprep
