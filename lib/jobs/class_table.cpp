#include "lib/jobs/class_table.hpp"

#include <algorithm>
#include <map>

#include "lib/io/file/read_file.hpp"
#include "lib/io/text/json_document.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::int64_t kHighestValue = 65534;  // The next is ignore.

/// Numbers by value, then everything else as text.
bool id_before(const CocoId& first, const CocoId& second) {
  const auto key = [](const CocoId& id) {
    return std::pair(parse_integer(id).value_or(INT64_MAX), std::string_view(id));
  };
  return key(first) < key(second);
}

struct ValueFile {
  std::multimap<std::string, std::pair<std::string, int>>
      by_name;  // Each with its id as JSON, if the file gives one.
  int highest = 0;
};

ValueFile read_value_file(const std::string& path) {
  const nlohmann::json document = parse_json_document(read_file(path, kMostJsonBytes).text());
  require(document.is_object(), "it is not a JSON object from class name to value");
  ValueFile file;
  const auto add = [&](const std::string& name, const nlohmann::json& value, std::string id) {
    const std::optional<std::int64_t> number =
        parse_integer(value.is_string() ? value.get<std::string>() : value.dump());
    // A name that is no category, such as "background", may well have 0.
    require(number && *number >= 0 && *number <= kHighestValue,
            "'{}' has the value {}; a class has one from 1 to {}, as 0 is background and 65535 is ignore",
            name, excerpt(value.dump()), kHighestValue);
    file.by_name.emplace(name, std::pair(std::move(id), *number));
    file.highest = std::max(file.highest, static_cast<int>(*number));
  };
  if (!document.contains("classes") || !document["classes"].is_array()) {
    for (const auto& entry : document.items()) add(entry.key(), entry.value(), "");
    return file;
  }
  for (const nlohmann::json& entry : document["classes"]) {
    require(entry.contains("name") && entry["name"].is_string() && entry.contains("value"),
            "one of its classes has no name or value");
    add(entry["name"], entry["value"], entry.value("id", nlohmann::json()).dump());
  }
  return file;
}

}  // namespace

Json id_json(const CocoId& id) {
  const std::optional<std::int64_t> number = parse_integer(id);
  return number && std::to_string(*number) == id ? Json{id} : to_json(id);
}

ClassTable::ClassTable(std::span<const CocoFile* const> files, const MaskSettings& settings) {
  gather(files);
  if (settings.classes != "contiguous" && settings.classes != "raw") assign_from_file(settings.classes);
  if (!settings.only_classes.empty() && !files.empty()) keep_only(settings.only_classes);
  if (settings.classes == "raw") assign_raw_ids(files);
  for (const MaskClass& entry : classes_) highest_ = std::max(highest_, entry.value);
  require<UsageError>(highest_ <= kHighestValue, "there are more than {} classes", kHighestValue);
}

void ClassTable::gather(std::span<const CocoFile* const> files) {
  std::unordered_map<CocoId, std::string> names;
  std::unordered_map<CocoId, const CocoFile*> origins;
  for (const CocoFile* file : files) {
    for (const CocoCategory& category : file->categories) {
      const std::string& name = category.name.empty() ? category.id : category.name;
      const std::string& known = names.emplace(category.id, name).first->second;
      require<UsageError>(known == name, "category id {} is '{}' in {} and '{}' in {}", category.id, known,
                          origins.emplace(category.id, file).first->second->path, name, file->path);
    }
  }
  // Results lists and SA-1B files have no table, and the latter no categories at all.
  const bool has_table = !names.empty();
  for (const CocoFile* file : has_table ? files.first(0) : files) {
    for (const CocoAnnotation& annotation : file->annotations) {
      names.try_emplace(annotation.category, annotation.category.empty() ? "object" : annotation.category);
    }
  }
  for (const auto& [id, name] : names) classes_.push_back({id, name});
  std::sort(classes_.begin(), classes_.end(),
            [](const MaskClass& a, const MaskClass& b) { return id_before(a.id, b.id); });
  for (std::size_t index = 0; index < classes_.size(); ++index) {
    classes_[index].value = static_cast<int>(index) + 1;
    by_id_.emplace(classes_[index].id, index);
  }
}

void ClassTable::assign_raw_ids(std::span<const CocoFile* const> files) {
  for (MaskClass& entry : classes_) {
    if (entry.value == 0) continue;
    const std::int64_t id = parse_integer(entry.id).value_or(0);
    entry.value = id >= 1 && id <= kHighestValue ? static_cast<int>(id) : 0;
    if (entry.value != 0) continue;
    // Exports often have an unused class 0, which is no obstacle.
    for (const CocoFile* file : files) {
      const auto is_its = [&](const CocoAnnotation& annotation) { return annotation.category == entry.id; };
      require<UsageError>(std::none_of(file->annotations.begin(), file->annotations.end(), is_its),
                          "--classes raw cannot draw '{}': its id, {}, is not from 1 to {} (0 is "
                          "background); use --classes contiguous",
                          entry.name, id_json(entry.id).text, kHighestValue);
    }
  }
}

void ClassTable::assign_from_file(const std::string& path) {
  ValueFile file;
  try {
    file = read_value_file(path);
  } catch (const Error& error) {
    fail<UsageError>("--classes {}: {}", path, error.what());
  }
  highest_ = file.highest;
  for (MaskClass& entry : classes_) {
    // LVIS has classes that share a name; an earlier classes.json tells them apart by id.
    const auto [first, last] = file.by_name.equal_range(entry.name);
    const auto same_id = std::find_if(
        first, last, [&](const auto& listed) { return listed.second.first == id_json(entry.id).text; });
    entry.is_unmapped = first == last;
    entry.value = entry.is_unmapped ? 0 : (same_id != last ? same_id : first)->second.second;
    require<UsageError>(entry.is_unmapped || entry.value != 0,
                        "--classes {}: '{}' has the value 0, which is background", path, entry.name);
  }
}

void ClassTable::keep_only(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    require<UsageError>(std::any_of(classes_.begin(), classes_.end(),
                                    [&](const MaskClass& entry) { return entry.name == name; }),
                        "--only-classes: there is no class '{}'", name);
  }
  for (MaskClass& entry : classes_) {
    if (std::find(names.begin(), names.end(), entry.name) == names.end()) entry = {entry.id, entry.name};
  }
}

const MaskClass* ClassTable::find(const CocoId& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : &classes_[found->second];
}

std::vector<Json> ClassTable::describe() const {
  std::vector<Json> entries;
  for (const MaskClass& entry : classes_) {
    if (entry.value == 0) continue;
    entries.push_back(
        JsonObject().add("value", entry.value).add("id", id_json(entry.id)).add("name", entry.name).json());
  }
  return entries;
}

}  // namespace tensorprep
