#include <algorithm>

#include "lib/common/require.hpp"
#include "lib/inspect/readers/stored_array.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::int64_t kLengthBytes = 8;
constexpr std::int64_t kLongestHeader = 100'000'000;  // The format's own limit.

Shape whole_numbers(const nlohmann::json& entry, const char* key) {
  const auto is_size = [](const nlohmann::json& value) {
    return value.is_number_unsigned() && value.get<std::int64_t>() >= 0;
  };
  require(entry.contains(key) && entry[key].is_array() &&
              std::all_of(entry[key].begin(), entry[key].end(), is_size),
          "its {} is not a list of sizes", key);
  return entry[key].get<Shape>();
}

StoredArray open_entry(const std::string& name, const nlohmann::json& entry, const StoredArray& values) {
  require(entry.is_object() && entry.contains("dtype") && entry["dtype"].is_string(), "it has no dtype");
  const std::string type = entry["dtype"];
  const auto elements = all_elements();
  const auto element = std::find_if(elements.begin(), elements.end(),
                                    [&](const ElementInfo& info) { return info.safetensors == type; });
  require(element != elements.end(), "its type '{}' is not supported", excerpt(type));
  const ArrayInfo info{name, element->element, whole_numbers(entry, "shape")};
  const Shape offsets = whole_numbers(entry, "data_offsets");
  require(offsets.size() == 2 && offsets[0] <= offsets[1] &&
              exact_bytes(info) == static_cast<std::uint64_t>(offsets[1] - offsets[0]),
          "its offsets do not hold {} of {}", shape_text(info.shape), element->name);
  require(offsets[1] <= values.info.shape[0], "the file is cut short");
  return {info, values.slice(offsets[0], offsets[1] - offsets[0]).open};
}

}  // namespace

std::vector<StoredArray> open_safetensors(const std::string& path) {
  const StoredArray file = bytes_of_file(path);
  const std::int64_t rest = file.info.shape[0] - kLengthBytes;
  const auto length = rest < 0 ? 0 : load<std::int64_t>(file.slice(0, kLengthBytes).load().data.data());
  require(length > 0 && length <= std::min(rest, kLongestHeader),
          "it is cut short or is no safetensors file");
  const nlohmann::json header = parse_json_document(file.slice(kLengthBytes, length).load().data.text());
  require(header.is_object(), "its safetensors header is not a JSON object");
  const StoredArray values = file.slice(kLengthBytes + length, rest - length);
  std::vector<StoredArray> arrays;
  for (const auto& entry : header.items()) {
    if (entry.key() != "__metadata__")
      arrays.push_back(
          explained(excerpt(entry.key()), [&] { return open_entry(entry.key(), entry.value(), values); }));
  }
  return arrays;
}

}  // namespace tensorprep
