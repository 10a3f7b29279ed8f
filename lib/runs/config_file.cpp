#include "lib/runs/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "lib/common/require.hpp"
#include "lib/files/read_file.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::uint64_t kMaxConfigBytes = (1 << 20) - 1;

/// toml++ limits the depth of lists, but recurses without limit over the parts of a dotted key.
constexpr std::ptrdiff_t kMaxDots = 4096;

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  require(node.is_floating_point(),
          "line {}: a setting is a string, a number, true, false or a list of those, outside any [table]",
          node.source().begin.line);
  return fmt::format("{}", node.as_floating_point()->get());
}

std::string flag_text(const toml::node& node) {
  if (!node.is_array()) return scalar_text(node);
  std::string text;
  for (const toml::node& element : *node.as_array()) {
    if (&element != node.as_array()->get(0)) text.push_back(',');
    for (const char letter : scalar_text(element))
      text.append(letter == ',' ? "\\," : std::string(1, letter));
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> read_config_file(const std::string& path) {
  try {
    const Bytes file = read_file(path, kMaxConfigBytes);
    require(std::ranges::count(file.text(), '.') <= kMaxDots,
            "it has more than {} full stops, which is the limit because each one in a key nests a table",
            kMaxDots);
    std::map<std::string, std::string> values;
    for (const auto& [key, value] : toml::parse(without_bom(file.text())))
      values.emplace(key.str(), flag_text(value));
    return values;
  } catch (const toml::parse_error& error) {
    fail<SettingError>("{}: line {}: {}", path, error.source().begin.line, error.description());
  } catch (const Error& error) {
    fail<SettingError>("{}: {}", path, error.what());
  }
}

}  // namespace tensorprep
