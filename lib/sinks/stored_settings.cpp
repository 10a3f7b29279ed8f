#include "lib/sinks/stored_settings.hpp"

#include "lib/recipes/catalogue.hpp"
#include "lib/sinks/manifest.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;

struct StoredSettings {
  std::string command;
  json values;
  json defaults;

  [[nodiscard]] json value_of(const std::string& name) const {
    return values.value(name, defaults.value(name, json()));
  }
};

std::optional<StoredSettings> read_settings(std::string_view header) {
  json line;
  if (!is_manifest_header(header) || input_fault_of([&] { line = parse_json_document(header); }))
    return std::nullopt;
  if (!line["command"].is_string() || !line["settings"].is_object()) return std::nullopt;
  const std::string command = line["command"];
  return StoredSettings{command, line["settings"], json::parse(default_settings(command).text)};
}

std::string described(const json& value) { return value.is_null() ? "not set" : setting_text(value); }

}  // namespace

std::string comparable_header(std::string_view header) {
  const std::optional<StoredSettings> stored = read_settings(header);
  if (!stored) return std::string(header);
  json texts = json::object();
  for (const auto& [name, value] : stored->values.items()) {
    if (value != stored->defaults.value(name, json())) texts[name] = setting_text(value);
  }
  std::string text = manifest_header(stored->command, Json{texts.dump()});
  text.pop_back();
  return text.append(header.substr(without_shard(header).size() - 1));
}

std::string settings_difference(std::string_view there, std::string_view here) {
  constexpr std::size_t kMaxNamed = 32;  // This is more than any job has.
  const std::optional<StoredSettings> theirs = read_settings(there);
  const std::optional<StoredSettings> ours = read_settings(here);
  if (!theirs || !ours) return "they cannot be read";
  if (theirs->command != ours->command)
    return fmt::format("the command is {} there and {} here", excerpt(theirs->command),
                       excerpt(ours->command));
  json all = theirs->values;
  all.update(ours->values);
  std::vector<std::string> differences;
  for (const auto& [name, unused] : all.items()) {
    if (theirs->value_of(name) == ours->value_of(name)) continue;
    // A checksum is recorded like a setting, but the user cannot give it.
    const std::string subject = name.ends_with("_crc32")
                                    ? "the checksum of the " + name.substr(0, name.rfind('_'))
                                    : spelled_setting(name);
    differences.push_back(fmt::format("{} is {} there and {} here", subject,
                                      described(theirs->value_of(name)), described(ours->value_of(name))));
  }
  return first_few(differences, kMaxNamed);
}

}  // namespace tensorprep
