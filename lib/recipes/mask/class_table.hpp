#pragma once

#include <unordered_map>

#include "lib/codecs/labels/labels.hpp"
#include "lib/recipes/mask/mask_settings.hpp"
#include "lib/recipes/result.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

/// A number if it is one, else a string.
Json id_json(const LabelId& id);

/// A number, or "ignore".
Json value_json(const MaskClass& entry);

/// The value of each category in a mask.
class ClassTable {
 public:
  /// `names` may be empty. @throws SettingError if a value would collide with background or ignore, or files
  /// disagree on a category whose name is used.
  ClassTable(std::span<const CategoryCensus> files, const MaskSettings& settings,
             std::span<const std::string> names, Warnings& remarks);

  /// Null if there is no such category.
  [[nodiscard]] const MaskClass* find(const LabelId& category) const;

  /// The largest value, including those that a file of values gives to classes that are absent here.
  [[nodiscard]] int highest_value() const { return highest_; }

  [[nodiscard]] std::span<const MaskClass> all() const { return classes_; }

  /// The names that `--only-classes` stands for.
  [[nodiscard]] const std::vector<std::string>& kept_names() const { return kept_names_; }

  /// The drawn classes, for `classes.json`.
  [[nodiscard]] std::vector<Json> describe() const;

 private:
  void assign_raw_ids(std::span<const CategoryCensus> files, int background);
  void assign_from_file(const MaskSettings& settings, Warnings& remarks);
  void mark_background(std::span<const CategoryCensus> files, const MaskSettings& settings);
  void keep_only(int background);
  [[nodiscard]] std::string name_meant_by(const std::string& typed) const;
  void hint_of_background_class(std::span<const CategoryCensus> files, Warnings& remarks) const;

  LabelFormat format_;
  std::vector<MaskClass> classes_;
  std::unordered_map<LabelId, std::size_t> by_category_;
  std::vector<std::string> kept_names_;
  int highest_ = 0;
};

}  // namespace tensorprep
