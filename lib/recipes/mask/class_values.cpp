#include "lib/recipes/mask/class_values.hpp"

#include <algorithm>
#include <unordered_map>

#include "lib/codecs/labels/class_names.hpp"
#include "lib/files/read_file.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using Classes = std::vector<MaskClass>;

/// Numbers by value, then everything else as text.
bool id_before(const LabelId& first, const LabelId& second) {
  const auto key = [](const LabelId& id) {
    return std::pair(parse_integer(id).value_or(INT64_MAX), std::string_view(id));
  };
  return key(first) < key(second);
}

std::vector<LabelId> used_categories(std::span<const CategoryCensus> files) {
  std::set<LabelId> all;
  for (const CategoryCensus& file : files) all.insert(file.used.begin(), file.used.end());
  std::vector<LabelId> sorted(all.begin(), all.end());
  std::ranges::sort(sorted, id_before);
  return sorted;
}

/// From 1 on, by ascending id.
Classes coco_classes(std::span<const CategoryCensus> files, bool names_matter) {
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
  if (names.empty()) {
    for (const LabelId& id : used_categories(files)) names.emplace(id, id.empty() ? "object" : id);
  }
  Classes classes;
  for (const auto& [id, name] : names) classes.push_back({id, name});
  std::ranges::sort(classes, id_before, &MaskClass::id);
  for (int value = 0; MaskClass & entry : classes) entry.value = ++value;
  return classes;
}

/// From 1 on in the order given, apart from labelme's two special names. Those work even if they are not
/// listed.
Classes classes_by_name(std::span<const std::string> names, int background) {
  Classes classes;
  std::set<std::string_view> seen;
  int value = 0;
  for (const std::string& name : names) {
    require<SettingError>(seen.insert(name).second, "`names` has '{}' twice", name);
    if (name != kIgnoreLabel && name != kBackgroundLabel) classes.push_back({name, name, ++value});
  }
  const auto special = [&](std::string_view name, ClassUse use) {
    return MaskClass{LabelId(name), std::string(name), background, use, false, seen.contains(name)};
  };
  classes.insert(classes.begin(),
                 {special(kIgnoreLabel, ClassUse::ignore), special(kBackgroundLabel, ClassUse::background)});
  return classes;
}

Classes cityscapes_classes() {
  Classes classes;
  for (const std::string_view name : cityscapes_names())
    classes.push_back({std::to_string(classes.size()), std::string(name), static_cast<int>(classes.size())});
  classes.push_back({"-1", std::string(kUndrawnCityscapesName), 0, ClassUse::left_out});
  return classes;
}

Classes yolo_classes(std::span<const CategoryCensus> files, std::span<const std::string> names) {
  Classes classes;
  for (const std::string& name : names)
    classes.push_back({std::to_string(classes.size()), name, static_cast<int>(classes.size()) + 1});
  if (!names.empty()) return classes;
  for (const LabelId& id : used_categories(files))
    classes.push_back({id, id, static_cast<int>(parse_integer(id).value_or(0)) + 1});
  return classes;
}

/// Which values occur is known only once every pixel has been decoded. So without names there is a class for
/// each value that could be stored, and the legend lists none.
Classes stored_value_classes(std::span<const CategoryCensus> files, std::span<const std::string> names) {
  int bits = 8;
  for (const CategoryCensus& file : files) bits = std::max(bits, file.stored_bits);
  const int top = (1 << bits) - 1;
  Classes classes;
  for (const std::string& name : names) {
    if (name != kIgnoreLabel && std::ssize(classes) < top)
      classes.push_back({std::to_string(classes.size()), name, static_cast<int>(classes.size())});
  }
  for (int value = 0; names.empty() && value < top; ++value)
    classes.push_back(
        {.id = std::to_string(value), .name = std::to_string(value), .value = value, .is_listed = false});
  // In a file of 16 bits 255 is an ordinary value, so the two kinds of ignore are categories of their own.
  classes.push_back(
      {.id = LabelId(kIgnoreLabel), .name = "255", .use = ClassUse::ignore, .is_listed = false});
  if (bits == 16)
    classes.push_back({.id = "65535", .name = "65535", .use = ClassUse::ignore, .is_listed = false});
  return classes;
}

std::optional<int> class_value(const std::string& name, const nlohmann::json& value) {
  if (value == "ignore") return std::nullopt;
  const std::int64_t number =
      parse_integer(value.is_string() ? value.get<std::string>() : value.dump()).value_or(-1);
  require(number >= 0 && number <= kHighestClassValue,
          "'{}' has the value {}; a class has one from 0 to {}, or \"ignore\"", name, excerpt(value.dump()),
          kHighestClassValue);
  return number;
}

ValueFile values_in(const nlohmann::json& document, const MaskSettings& settings) {
  require(document.is_object(), "it is not a JSON object from class name to value");
  ValueFile file;
  const bool is_legend = document.contains("classes") && document["classes"].is_array();
  if (is_legend) {
    const nlohmann::json background = document.value("background", nlohmann::json(0));
    require(background == settings.background || settings.mode != MaskMode::semantic,
            "its values go with `background` {}", excerpt(background.dump()));
    for (const nlohmann::json& entry : document["classes"]) {
      require(entry.contains("name") && entry["name"].is_string() && entry.contains("value"),
              "one of its classes has no name or value");
      file.by_name.emplace(entry["name"], ValueFile::Entry{entry.value("id", nlohmann::json()).dump(),
                                                           class_value(entry["name"], entry["value"])});
    }
  } else {
    for (const auto& entry : document.items()) {
      // Cityscapes' own tables have this entry, for the class that is never drawn.
      if (entry.key() == kUndrawnCityscapesName && entry.value() == -1) continue;
      file.by_name.emplace(entry.key(), ValueFile::Entry{"", class_value(entry.key(), entry.value())});
    }
  }
  for (const auto& [name, entry] : file.by_name)
    file.highest = std::max(file.highest, entry.value.value_or(0));
  // Tables such as Cityscapes' trainIds write 255 for ignore. For COCO, release 1.0 took that for a class.
  constexpr int kUsualIgnore = 255;
  const bool is_usual_table =
      file.highest == kUsualIgnore && !is_legend && settings.traits().format != LabelFormat::coco;
  if (!is_usual_table && settings.background != kUsualIgnore) return file;
  file.highest = 0;
  for (auto& [name, entry] : file.by_name) {
    if (entry.value == kUsualIgnore) entry.value.reset();
    file.highest = std::max(file.highest, entry.value.value_or(0));
  }
  return file;
}

}  // namespace

std::vector<MaskClass> default_classes(std::span<const CategoryCensus> files, const MaskSettings& settings,
                                       std::span<const std::string> names) {
  const LabelFormat format = settings.traits().format;
  if (format == LabelFormat::yolo) return yolo_classes(files, names);
  if (format == LabelFormat::png) return stored_value_classes(files, names);
  if (!names.empty()) return classes_by_name(names, settings.background);
  if (format == LabelFormat::cityscapes) return cityscapes_classes();
  if (format == LabelFormat::labelme) return classes_by_name(used_categories(files), settings.background);
  const bool shows_classes = settings.mode != MaskMode::binary && settings.mode != MaskMode::targets;
  return coco_classes(files, shows_classes || settings.has_class_file() || !settings.only_classes.empty());
}

std::vector<std::string> read_names_file(const std::string& path) {
  return explained<SettingError>(message("`names` {}", path), [&] {
    const std::string name = lower_case(path);
    if (name.ends_with(".yaml") || name.ends_with(".yml"))
      return read_yaml_names(read_file(path, kMaxYamlBytes).text());
    require(!name.ends_with(".json"),
            "it is JSON; give one name on each line, or give class values with `classes`");
    return read_name_lines(read_file(path, kMaxNamesBytes).text());
  });
}

ValueFile read_value_file(const MaskSettings& settings) {
  return explained<SettingError>(message("`classes` {}", settings.classes), [&] {
    return values_in(parse_json_document(read_file(settings.classes, kMaxJsonBytes).text()), settings);
  });
}

}  // namespace tensorprep
