#include "lib/recipes/mask/class_table.hpp"

#include <algorithm>
#include <map>

#include "lib/files/read_file.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::int64_t kHighestValue = 65534;  // The next is ignore.

/// Numbers by value, then everything else as text.
bool id_before(const LabelId& first, const LabelId& second) {
  const auto key = [](const LabelId& id) {
    return std::pair(parse_integer(id).value_or(INT64_MAX), std::string_view(id));
  };
  return key(first) < key(second);
}

bool has_annotations(std::span<const CategoryCensus> files, const LabelId& category) {
  return std::ranges::any_of(files, [&](const CategoryCensus& file) { return file.used.contains(category); });
}

struct ValueFile {
  // Each with its id as JSON, if the file gives one.
  std::multimap<std::string, std::pair<std::string, int>> by_name;
  int highest = 0;
};

ValueFile read_value_file(const std::string& path) {
  const nlohmann::json document = parse_json_document(read_file(path, kMaxJsonBytes).text());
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

Json id_json(const LabelId& id) {
  const std::optional<std::int64_t> number = parse_integer(id);
  return number && std::to_string(*number) == id ? Json{id} : to_json(id);
}

ClassTable::ClassTable(std::span<const CategoryCensus> files, const MaskSettings& settings, Warnings& remarks)
    : kept_names_(settings.only_classes) {
  const bool shows_classes = settings.mode != MaskMode::binary && settings.mode != MaskMode::targets;
  gather(files, shows_classes || settings.has_class_file() || !settings.only_classes.empty());
  if (settings.has_class_file()) assign_from_file(settings.classes, files, remarks);
  if (!settings.only_classes.empty() && !files.empty()) keep_only();
  if (settings.classes == "contiguous" && settings.mode == MaskMode::semantic)
    hint_of_background_class(files, remarks);
  if (settings.classes == "raw") assign_raw_ids(files);
  for (const MaskClass& entry : classes_) highest_ = std::max(highest_, entry.value);
  require<SettingError>(highest_ <= kHighestValue, "there are more than {} classes", kHighestValue);
}

void ClassTable::gather(std::span<const CategoryCensus> files, bool names_matter) {
  std::unordered_map<LabelId, std::string> names;
  std::unordered_map<LabelId, std::string_view> origins;
  for (const CategoryCensus& file : files) {
    for (const Category& category : file.listed) {
      const std::string& name = category.name.empty() ? category.id : category.name;
      const std::string& known = names.emplace(category.id, name).first->second;
      require<SettingError>(known == name || !names_matter, "category id {} is '{}' in {} and '{}' in {}",
                            category.id, known, origins.emplace(category.id, file.path).first->second, name,
                            file.path);
    }
  }
  // Results lists and SA-1B files have no table, and the latter no categories at all.
  const bool has_table = !names.empty();
  for (const CategoryCensus& file : has_table ? files.first(0) : files) {
    for (const LabelId& id : file.used) names.try_emplace(id, id.empty() ? "object" : id);
  }
  for (const auto& [id, name] : names) classes_.push_back({id, name});
  std::sort(classes_.begin(), classes_.end(),
            [](const MaskClass& a, const MaskClass& b) { return id_before(a.id, b.id); });
  for (std::size_t index = 0; index < classes_.size(); ++index) {
    classes_[index].value = static_cast<int>(index) + 1;
    by_id_.emplace(classes_[index].id, index);
  }
}

void ClassTable::assign_raw_ids(std::span<const CategoryCensus> files) {
  for (MaskClass& entry : classes_) {
    if (entry.value == 0) continue;
    const std::int64_t id = parse_integer(entry.id).value_or(0);
    entry.value = id >= 1 && id <= kHighestValue ? static_cast<int>(id) : 0;
    if (entry.value != 0) continue;
    // Exports often have an unused class 0, which is no obstacle.
    require<SettingError>(!has_annotations(files, entry.id),
                          "`classes` raw cannot draw '{}': its id, {}, is not from 1 to {} (0 is "
                          "background); use `classes` contiguous",
                          entry.name, id_json(entry.id).text, kHighestValue);
  }
}

void ClassTable::assign_from_file(const std::string& path, std::span<const CategoryCensus> files,
                                  Warnings& remarks) {
  ValueFile file;
  try {
    file = read_value_file(path);
  } catch (const Error& error) {
    fail<SettingError>("`classes` {}: {}", path, error.what());
  }
  highest_ = file.highest;
  for (MaskClass& entry : classes_) {
    // LVIS has classes that share a name; an earlier classes.json tells them apart by id.
    const auto [first, last] = file.by_name.equal_range(entry.name);
    const auto same_id = std::find_if(
        first, last, [&](const auto& listed) { return listed.second.first == id_json(entry.id).text; });
    entry.is_unmapped = first == last;
    entry.value = entry.is_unmapped ? 0 : (same_id != last ? same_id : first)->second.second;
    // Exports often list the background as a category without objects, which is no obstacle.
    require<SettingError>(entry.is_unmapped || entry.value != 0 || !has_annotations(files, entry.id),
                          "`classes` {}: '{}' has the value 0, which is background", path, entry.name);
  }
  for (const MaskClass& entry : classes_) file.by_name.erase(entry.name);
  std::vector<std::string> unmatched;
  for (const auto& [name, listed] : file.by_name) {
    if (listed.second != 0) unmatched.push_back(fmt::format("'{}'", name));  // 0 only names the background.
  }
  constexpr std::size_t kNamedKeys = 20;
  if (!unmatched.empty() && !classes_.empty())
    hint(remarks, "`classes` {} has names that match no category: {}", path,
         first_few(unmatched, kNamedKeys));
}

/// labelme's converter, among others, lists the background as category 0, which shifts every class by one.
void ClassTable::hint_of_background_class(std::span<const CategoryCensus> files, Warnings& remarks) const {
  const MaskClass* first = find("0");
  if (first == nullptr || first->value == 0) return;
  std::string word = lower_case(trimmed(first->name));
  std::erase(word, '_');
  constexpr std::array<std::string_view, 6> kWords{"background", "bg",   "unlabeled",
                                                   "unlabelled", "void", "none"};
  if (std::ranges::count(kWords, word) == 0 || has_annotations(files, first->id)) return;
  hint(remarks,
       "category 0, '{}', gets the value {} like any other class; `classes` raw keeps the ids as values",
       first->name, first->value);
}

/// Spaces around a name are usually the typist's, but some classes have them too.
std::string ClassTable::name_meant_by(const std::string& typed) const {
  const std::string_view bare = trimmed(typed);
  for (const std::string_view spelling : {std::string_view(typed), bare}) {
    if (std::ranges::count(classes_, spelling, &MaskClass::name) != 0) return std::string(spelling);
  }
  const auto spaced =
      std::ranges::find(classes_, bare, [](const MaskClass& entry) { return trimmed(entry.name); });
  require<SettingError>(spaced != classes_.end(), "`only-classes`: there is no class '{}'", bare);
  fail<SettingError>("`only-classes`: there is no class '{}', but there is '{}', with its spaces", typed,
                     spaced->name);
}

void ClassTable::keep_only() {
  for (std::string& name : kept_names_) name = name_meant_by(name);
  for (MaskClass& entry : classes_) {
    if (std::ranges::count(kept_names_, entry.name) == 0) entry = {entry.id, entry.name};
  }
}

const MaskClass* ClassTable::find(const LabelId& id) const {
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
