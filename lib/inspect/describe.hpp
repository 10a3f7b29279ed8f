#pragma once

// What `inspect` says of each kind of file.

#include "lib/inspect/class_counts.hpp"
#include "lib/recipes/voxel/voxel_recipe.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

/// The same facts for programs and for people.
struct Description {
  JsonObject facts;
  std::vector<std::string> lines;
  bool has_faults = false;
  ClassCounts classes;  ///< If the file holds masks. `describe_classes` puts them into words.

  void add_warnings(const Warnings& warnings);
};

struct InspectSettings {
  RawLayout raw;
  VoxelRecipeSettings cloud;
  bool is_cloud = false;  ///< The user gave a flag that only a cloud takes.
};

/// Tells the kind by content. @throws Error with the path and the cause.
Description describe_file(const std::string& path, const InspectSettings& settings, ResultReader& reader,
                          MaskReader& masks);

/// Counts nothing unless a file with these arrays holds masks. @throws InputError
ClassCounts count_classes(std::span<const ResultArray> arrays, MaskReader& reader);
Description describe_classes(const ClassCounts& counts);

/// These two throw without the path.
Description describe_cloud(const std::string& path, const VoxelRecipeSettings& settings);
Description describe_annotations(const std::string& path);

}  // namespace tensorprep
