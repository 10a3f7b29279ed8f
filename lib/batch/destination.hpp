#pragma once

// What OUTPUT means, and what the files there are called.

#include "lib/batch/job.hpp"
#include "lib/batch/options.hpp"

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
Destination resolve_destination(const RunOptions& options, const OutputDefaults& defaults);

/// The last extension with its dot, or nothing.
std::string_view extension_of(std::string_view path);

inline std::string_view without_extension(std::string_view path) {
  return path.substr(0, path.size() - extension_of(path).size());
}

/// The ending of each file of one result: `.npz`, or `.npy` and `.coords.npy`.
std::vector<std::string> output_suffixes(const Job::Traits& traits, Format format);

/// The files of a destination that is no folder; the first is the destination itself.
std::vector<std::string> output_files(const Job::Traits& traits, const Destination& destination);

/// @throws SettingError if two outputs would share a name, or one would replace an input.
void check_output_names(const Job& job, const Destination& destination, const RunOptions& options);

}  // namespace tensorprep
