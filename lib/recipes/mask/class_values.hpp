#pragma once

// Where classes and their values come from: a label format's own convention, or the user's file.

#include <map>

#include "lib/recipes/mask/mask_settings.hpp"
#include "lib/recipes/result.hpp"

namespace tensorprep {

/// The classes of these files, each with the value that it has by default. `names` may be empty.
/// @throws SettingError if files disagree on a category whose name is used, or a name that labels refer to
/// comes twice.
std::vector<MaskClass> default_classes(std::span<const CategoryCensus> files, const MaskSettings& settings,
                                       std::span<const std::string> names);

/// One name on each line, or by its extension Ultralytics' YAML. @throws SettingError naming the file.
std::vector<std::string> read_names_file(const std::string& path);

struct ValueFile {
  struct Entry {
    std::string id;            ///< As JSON, if the file gives one.
    std::optional<int> value;  ///< None for ignore.
  };

  std::multimap<std::string, Entry> by_name;
  int highest = 0;
};

/// Reads the file that `settings.classes` names. @throws SettingError naming it.
ValueFile read_value_file(const MaskSettings& settings);

}  // namespace tensorprep
