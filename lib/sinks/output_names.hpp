#pragma once

// What the files of a result are called.

#include "lib/recipes/result.hpp"
#include "lib/sinks/destination.hpp"

namespace tensorprep {

/// What a folder of masks says of its values.
constexpr const char* kLegendName = "classes.json";

/// Follows an item's name for its file `index`, from 0, where a result has many. In an archive they stay one
/// sample of WebDataset, and so get no folder.
inline std::string numbered_suffix(const ResultLayout& layout, const Destination& destination,
                                   std::size_t index) {
  return fmt::format("{}{}.png", destination.is_archive ? '.' : '/', layout.first_file_number + index);
}

/// What the members of an item are named after. WebDataset ends a key at the first dot of a file's name.
std::string member_key(std::string name);

/// The name of an archive in a folder of them.
inline std::string pack_name(std::size_t number) { return fmt::format("{:06}.tar", number); }

/// None unless `name` is one that `pack_name` gives.
std::optional<std::size_t> pack_number(std::string_view name);

/// Whether `stem` is a number as frames and archives are named by.
bool is_frame_name(std::string_view stem);

inline std::string format_extension(Format format) {
  return fmt::format(".{}", name_of(format_names(), format));
}

/// The ending of each file of one result: `.npz`, or `.npy` and `.coords.npy`.
std::vector<std::string> output_suffixes(const ResultLayout& layout, const Destination& destination);

/// The files of a destination that is no folder; the first is the destination itself.
std::vector<std::string> output_files(const ResultLayout& layout, const Destination& destination);

}  // namespace tensorprep
