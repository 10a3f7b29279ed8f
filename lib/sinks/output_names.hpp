#pragma once

// What the files of a result are called.

#include "lib/recipes/result.hpp"
#include "lib/sinks/destination.hpp"

namespace tensorprep {

/// What a folder of masks says of its values.
constexpr const char* kLegendName = "classes.json";

/// Follows an item's name for its file `number`, from 1, where a result has many.
inline std::string numbered_suffix(std::size_t number) { return fmt::format("/{}.png", number); }

inline std::string format_extension(Format format) {
  return fmt::format(".{}", name_of(format_names(), format));
}

/// The ending of each file of one result: `.npz`, or `.npy` and `.coords.npy`.
std::vector<std::string> output_suffixes(const ResultLayout& layout, Format format);

/// The files of a destination that is no folder; the first is the destination itself.
std::vector<std::string> output_files(const ResultLayout& layout, const Destination& destination);

}  // namespace tensorprep
