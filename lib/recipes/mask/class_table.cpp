#include "lib/recipes/mask/class_table.hpp"

#include <algorithm>

#include "lib/recipes/mask/class_values.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

bool has_annotations(std::span<const CategoryCensus> files, const LabelId& category) {
  return std::ranges::any_of(files, [&](const CategoryCensus& file) { return file.used.contains(category); });
}

}  // namespace

Json id_json(const LabelId& id) {
  const std::optional<std::int64_t> number = parse_integer(id);
  return number && std::to_string(*number) == id ? Json{id} : to_json(id);
}

Json value_json(const MaskClass& entry) {
  return entry.use == ClassUse::ignore ? to_json("ignore") : to_json(entry.value);
}

ClassTable::ClassTable(std::span<const CategoryCensus> files, const MaskSettings& settings,
                       std::span<const std::string> names, Warnings& remarks)
    : format_(settings.traits().format),
      classes_(default_classes(files, settings, names)),
      kept_names_(settings.only_classes) {
  for (const MaskClass& entry : classes_)
    by_category_.emplace(format_ == LabelFormat::cityscapes ? entry.name : entry.id,
                         &entry - classes_.data());
  if (settings.has_class_file()) assign_from_file(settings, remarks);
  if (!settings.only_classes.empty() && !files.empty()) keep_only(settings.background);
  if (settings.classes == "contiguous" && settings.mode == MaskMode::semantic && format_ != LabelFormat::png)
    hint_of_background_class(files, remarks);
  if (settings.classes == "raw") assign_raw_ids(files, settings.background);
  mark_background(files, settings);
  for (const MaskClass& entry : classes_) {
    if (entry.use == ClassUse::object) highest_ = std::max(highest_, entry.value);
  }
  require<SettingError>(highest_ <= kHighestClassValue, "there are more than {} classes", kHighestClassValue);
}

void ClassTable::assign_raw_ids(std::span<const CategoryCensus> files, int background) {
  if (format_ == LabelFormat::png) return;  // Its values are raw already.
  const int lowest = background == 0 ? 1 : 0;
  for (MaskClass& entry : classes_) {
    if (entry.use != ClassUse::object) continue;
    const std::int64_t id = parse_integer(entry.id).value_or(-1);
    if (id >= lowest && id <= kHighestClassValue) {
      entry.value = static_cast<int>(id);
      continue;
    }
    if (id == entry.value) continue;  // Cityscapes' own id for the background.
    // Exports often have an unused class 0, which is no obstacle.
    require<SettingError>(
        !has_annotations(files, entry.id),
        "`classes` raw cannot draw '{}': its id, {}, is not from {} to {}{}; use `classes` contiguous{}",
        entry.name, id_json(entry.id).text, lowest, kHighestClassValue,
        lowest == 1 ? " (0 is background)" : "", id == 0 ? message(" or `background` 255") : "");
    entry = {entry.id, entry.name, 0, ClassUse::left_out};
  }
}

void ClassTable::assign_from_file(const MaskSettings& settings, Warnings& remarks) {
  ValueFile file = read_value_file(settings);
  highest_ = file.highest;
  std::set<std::string> matched;
  for (MaskClass& entry : classes_) {
    const std::string& key =
        format_ == LabelFormat::png && file.by_name.contains(entry.id) ? entry.id : entry.name;
    const auto [first, last] = file.by_name.equal_range(key);
    if (first == last) {
      // What a format itself calls background or ignore needs no entry.
      if (entry.use == ClassUse::object && entry.value == 0)
        entry.value = settings.background;
      else if (entry.use == ClassUse::object)
        entry = {entry.id, entry.name, 0, ClassUse::left_out, true};
      continue;
    }
    // LVIS has classes that share a name; an earlier classes.json tells them apart by id.
    const auto same_id = std::find_if(
        first, last, [&](const auto& listed) { return listed.second.id == id_json(entry.id).text; });
    const std::optional<int> value = (same_id != last ? same_id : first)->second.value;
    entry = {entry.id, entry.name, value.value_or(0), value ? ClassUse::object : ClassUse::ignore};
    matched.insert(key);
  }
  std::vector<std::string> unmatched;
  for (const auto& [name, listed] : file.by_name) {
    // A name that is no category, such as "background", may well have that value.
    if (!matched.contains(name) && listed.value.value_or(settings.background) != settings.background)
      unmatched.push_back(fmt::format("'{}'", name));
  }
  constexpr std::size_t kNamedKeys = 20;
  if (!unmatched.empty() && !classes_.empty())
    hint(remarks, "`classes` {} has names that match no category: {}", settings.classes,
         first_few(unmatched, kNamedKeys));
}

/// A class has the background's value on purpose only if the user's file or the label format says so.
void ClassTable::mark_background(std::span<const CategoryCensus> files, const MaskSettings& settings) {
  const bool is_meant =
      settings.has_class_file() || format_ == LabelFormat::png || format_ == LabelFormat::cityscapes;
  for (MaskClass& entry : classes_) {
    if (entry.use != ClassUse::object || entry.value != settings.background) continue;
    require<SettingError>(is_meant || settings.mode != MaskMode::semantic,
                          "`background` {} is also the value of the class '{}'", settings.background,
                          entry.name);
    if (!is_meant) continue;
    entry.use = ClassUse::background;
    // COCO's exports often list the background as a category without objects.
    if (format_ == LabelFormat::coco) entry.is_listed = has_annotations(files, entry.id);
  }
}

/// labelme's converter, among others, lists the background as category 0, which shifts every class by one.
void ClassTable::hint_of_background_class(std::span<const CategoryCensus> files, Warnings& remarks) const {
  const MaskClass* first = find("0");
  if (first == nullptr || first->use != ClassUse::object) return;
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

void ClassTable::keep_only(int background) {
  for (std::string& name : kept_names_) name = name_meant_by(name);
  for (MaskClass& entry : classes_) {
    // Shapes that mean background or ignore still do so.
    const bool is_ordinary =
        entry.is_unmapped || (entry.use == ClassUse::object && entry.value != background);
    if (is_ordinary && std::ranges::count(kept_names_, entry.name) == 0)
      entry = {entry.id, entry.name, 0, ClassUse::left_out};
  }
}

const MaskClass* ClassTable::find(const LabelId& category) const {
  auto found = by_category_.find(category);
  // Cityscapes labels several objects that cannot be told apart as, say, "cargroup".
  if (constexpr std::string_view kGroup = "group";
      found == by_category_.end() && format_ == LabelFormat::cityscapes && category.ends_with(kGroup))
    found = by_category_.find(category.substr(0, category.size() - kGroup.size()));
  return found == by_category_.end() ? nullptr : &classes_[found->second];
}

std::vector<Json> ClassTable::describe() const {
  std::vector<Json> entries;
  for (const MaskClass& entry : classes_) {
    if (entry.use == ClassUse::left_out || !entry.is_listed) continue;
    entries.push_back(JsonObject()
                          .add("value", value_json(entry))
                          .add("id", id_json(entry.id))
                          .add("name", entry.name)
                          .json());
  }
  return entries;
}

}  // namespace tensorprep
