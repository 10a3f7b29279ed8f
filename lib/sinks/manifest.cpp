#include "lib/sinks/manifest.hpp"

#include <simdjson.h>

#include "lib/sinks/report_json.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr int kManifestVersion = 1;
constexpr std::string_view kShardKey = ",\"shard\":";

JsonObject identify(const Item& item) {
  JsonObject record;
  record.add_path("input", item.input);
  if (!item.within.member.empty()) record.add_path("member", item.within.member);
  if (item.within.is_frame()) record.add("frame", item.within.frame);
  if (!item.within.image.empty()) record.add("image", item.within.image);
  if (!item.within.cloud.empty()) record.add("name", item.within.cloud);
  return record;
}

/// Keeps the exact bytes of a name if the object gives them.
void read_path_member(std::string_view key, simdjson::dom::element value, std::string_view wanted,
                      std::string& path) {
  if (key == wanted) path = value.get_string().value();
  if (key.starts_with(wanted) && key.substr(wanted.size()) == "_bytes") path = from_hex(value.get_string());
}

}  // namespace

std::string manifest_header(std::string_view command, const Json& settings) {
  return JsonObject()
      .add("manifest", kManifestVersion)
      .add("command", command)
      .add("settings", settings)
      .json()
      .text;
}

bool is_manifest_header(std::string_view line) {
  return line.starts_with(fmt::format("{{\"manifest\":{},", kManifestVersion));
}

std::string with_shard(std::string_view header, const JsonObject& shard) {
  return fmt::format("{}{}{}}}", header.substr(0, header.size() - 1), kShardKey, shard.json().text);
}

std::string with_legend(std::string_view header, std::string_view legend) {
  std::string line = fmt::format("{},\"classes\":", header.substr(0, header.size() - 1));
  // A name's own line breaks are escaped, so these are only those of the layout.
  for (const std::string_view part : split(legend, '\n')) line.append(trimmed(part));
  return line + '}';
}

std::string without_shard(std::string_view header) {
  const std::size_t at = header.rfind(kShardKey);
  return at == std::string_view::npos ? std::string(header) : std::string(header.substr(0, at)) + '}';
}

std::string_view sharded_run(std::string_view header) {
  return header.substr(0, header.rfind(",\"index\":"));
}

std::string ok_record(const Item& item, const Result& result, std::span<const ListedOutput> outputs,
                      std::optional<std::size_t> row) {
  const auto describe = [](const ListedOutput& output) {
    JsonObject entry;
    if (!output.path.empty()) entry.add_path("path", output.path);
    if (!output.member.empty()) entry.add_path("member", output.member);
    entry.add("name", output.info.name);
    return entry.add("dtype", info_of(output.info.element).name).add("shape", output.info.shape).json();
  };
  JsonObject record = identify(item);
  record.add("status", "ok")
      .add("warnings", warning_texts(result.warnings))
      .add("outputs", to_json(outputs, describe));
  if (row) record.add("row", *row);
  return record.add_all(report_json(result.report)).json().text;
}

void set_row(std::string& record, std::size_t row) {
  // No name or warning can hold this text, since their quotation marks are escaped.
  constexpr std::string_view kRowKey = ",\"row\":";
  record.replace(record.find(kRowKey) + kRowKey.size(), 1, std::to_string(row));
}

std::string failed_record(const Item& item, std::string_view error, const Warnings& warnings) {
  JsonObject record = identify(item);
  return record.add("status", "failed")
      .add("error", error)
      .add("warnings", warning_texts(warnings))
      .add("outputs", Json{"[]"})
      .json()
      .text;
}

std::string claim_record(const Item& item, std::string_view path) {
  return identify(item).add("outputs", std::array{JsonObject().add_path("path", path).json()}).json().text;
}

std::optional<RecordSummary> read_record(std::string_view line) {
  if (line.empty()) return std::nullopt;  // Its address may be null, which simdjson must not be given.
  thread_local simdjson::dom::parser parser;
  RecordSummary record;
  try {
    for (const auto [key, value] : simdjson::dom::object(parser.parse(line.data(), line.size()))) {
      read_path_member(key, value, "input", record.input);
      read_path_member(key, value, "member", record.within.member);
      if (key == "frame") record.within.frame = value.get_int64();
      if (key == "image") record.within.image = value.get_string().value();
      if (key == "name") record.within.cloud = value.get_string().value();
      if (key == "status") record.ok = value.get_string().value() == "ok";
      if (key == "warnings") record.has_warnings = value.get_array().size() != 0;
      if (key != "outputs") continue;
      for (const simdjson::dom::object output : value.get_array()) {
        std::string path;
        for (const auto [output_key, field] : output) {
          read_path_member(output_key, field, "path", path);
          if (record.paths.empty()) read_path_member(output_key, field, "member", record.first_member);
        }
        if (record.paths.empty() || record.paths.back() != path) record.paths.push_back(std::move(path));
      }
    }
  } catch (const simdjson::simdjson_error&) {
    return std::nullopt;
  }
  return record;
}

std::vector<ListedOutput> read_outputs(std::string_view line) {
  thread_local simdjson::dom::parser parser;
  std::vector<ListedOutput> outputs;
  try {
    for (const simdjson::dom::object entry :
         simdjson::dom::array(parser.parse(line.data(), line.size())["outputs"])) {
      ListedOutput& output = outputs.emplace_back();
      for (const auto [key, value] : entry) {
        read_path_member(key, value, "path", output.path);
        read_path_member(key, value, "member", output.member);
      }
      output.info = {std::string(entry["name"].get_string().value()),
                     value_named(element_names(), entry["dtype"].get_string().value())};
      for (const std::int64_t length : simdjson::dom::array(entry["shape"]))
        output.info.shape.push_back(length);
    }
  } catch (const simdjson::simdjson_error&) {
    return {};
  } catch (const Error&) {
    return {};
  }
  return outputs;
}

}  // namespace tensorprep
