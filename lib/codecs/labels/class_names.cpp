#include "lib/codecs/labels/class_names.hpp"

#include "lib/codecs/labels/labels.hpp"
#include "lib/common/require.hpp"
#include "lib/text/text.hpp"
#include "lib/text/yaml_document.hpp"

namespace tensorprep {
namespace {

void check_name_count(std::size_t count) {
  require(count != 0, "it has no names");
  require(count <= kHighestClassValue, "it has more than {} names", kHighestClassValue);
}

}  // namespace

std::vector<std::string> read_name_lines(std::string_view text) {
  text = without_bom(text);
  check_line_ends(text);
  require(text.find('\0') == std::string_view::npos, "it is not text");
  std::vector<std::string> names;
  while (!text.empty() && names.size() <= kHighestClassValue) {
    const std::string_view name = trimmed(take_until(text, '\n'));
    if (!name.empty()) names.emplace_back(name);
  }
  check_name_count(names.size());
  return names;
}

std::vector<std::string> read_yaml_names(std::string_view text) {
  const nlohmann::json document = parse_yaml_document(text);
  require(document.contains("names") && document["names"].is_structured(),
          "it has no names that are a list, or a map from numbers");
  const nlohmann::json& listed = document["names"];
  check_name_count(listed.size());
  std::vector<std::string> names;
  for (std::size_t number = 0; number < listed.size(); ++number) {
    const std::string key = std::to_string(number);
    require(listed.is_array() || listed.contains(key), "it names {} classes, and none has the number {}",
            listed.size(), number);
    const nlohmann::json& name = listed.is_array() ? listed[number] : listed[key];
    require(name.is_primitive() && !name.is_null(), "class {} has no name", number);
    names.push_back(name.is_string() ? name.get<std::string>() : name.dump());
  }
  return names;
}

std::span<const std::string_view> cityscapes_names() {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"unlabeled",  "ego vehicle",   "rectification border",
                                       "out of roi", "static",        "dynamic",
                                       "ground",     "road",          "sidewalk",
                                       "parking",    "rail track",    "building",
                                       "wall",       "fence",         "guard rail",
                                       "bridge",     "tunnel",        "pole",
                                       "polegroup",  "traffic light", "traffic sign",
                                       "vegetation", "terrain",       "sky",
                                       "person",     "rider",         "car",
                                       "truck",      "bus",           "caravan",
                                       "trailer",    "train",         "motorcycle",
                                       "bicycle"});
  return kNames;
}

}  // namespace tensorprep
