#pragma once

// What OUTPUT means, and what the files there are called.

#include "lib/recipes/result.hpp"
#include "lib/sinks/output_options.hpp"

namespace tensorprep {

struct Destination {
  std::string path;  ///< A folder's ends with a slash.
  Format format = Format::npy;
  bool is_folder = false;
  bool is_stack = false;  ///< A file for any number of inputs, rather than for exactly one.
};

struct OutputDefaults {
  Format format = Format::npy;
  std::string folder;     ///< Where results go without an OUTPUT; if empty, to a file named after the input.
  bool one_file = false;  ///< The job cannot write a result per input: a folder gets the one file.
};

/// @throws SettingError
Destination resolve_destination(const OutputOptions& options, const OutputDefaults& defaults);

/// What a folder of masks says of its values.
constexpr const char* kLegendName = "classes.json";

/// The files that an earlier run's records there call its results.
std::set<FileIdentity> earlier_outputs(const Destination& destination);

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
