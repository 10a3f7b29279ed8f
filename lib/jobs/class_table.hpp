#pragma once

#include <unordered_map>

#include "lib/codecs/labels/coco_file.hpp"
#include "lib/jobs/mask_settings.hpp"

namespace tensorprep {

struct MaskClass {
  CocoId id;
  std::string name;
  int value = 0;             ///< 0 if its objects are not drawn.
  bool is_unmapped = false;  ///< Wanted, but not in the file of values.
};

/// A number if it is one, else a string.
Json id_json(const CocoId& id);

/// The value of each category in a mask.
class ClassTable {
 public:
  /// @throws SettingError if a value would collide with background or ignore, or files disagree on a
  /// category.
  ClassTable(std::span<const CocoFile* const> files, const MaskSettings& settings, Warnings& remarks);

  /// Null if there is no such category.
  [[nodiscard]] const MaskClass* find(const CocoId& id) const;

  /// The largest value, including those that a file of values gives to classes that are absent here.
  [[nodiscard]] int highest_value() const { return highest_; }

  [[nodiscard]] std::span<const MaskClass> all() const { return classes_; }

  /// The names that `--only-classes` stands for.
  [[nodiscard]] const std::vector<std::string>& kept_names() const { return kept_names_; }

  /// The drawn classes, for `classes.json`.
  [[nodiscard]] std::vector<Json> describe() const;

 private:
  void gather(std::span<const CocoFile* const> files);
  void assign_raw_ids(std::span<const CocoFile* const> files);
  void assign_from_file(const std::string& path, Warnings& remarks);
  void keep_only();
  [[nodiscard]] std::string name_meant_by(const std::string& typed) const;
  void hint_of_background_class(std::span<const CocoFile* const> files, Warnings& remarks) const;

  std::vector<MaskClass> classes_;  // By ascending id.
  std::unordered_map<CocoId, std::size_t> by_id_;
  std::vector<std::string> kept_names_;
  int highest_ = 0;
};

}  // namespace tensorprep
