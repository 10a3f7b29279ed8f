#pragma once

// What OUTPUT means.

#include "lib/sinks/output_options.hpp"

namespace tensorprep {

struct Destination {
  std::string path;  ///< A folder's ends with a slash.
  Format format = Format::npy;
  bool is_folder = false;
  bool is_stack = false;    ///< A file for any number of inputs, rather than for exactly one.
  bool is_archive = false;  ///< Results are members of this file, or of archives in this folder.

  /// Whether each result has a name of its own, and so no failure shifts the others.
  [[nodiscard]] bool names_results() const { return is_folder || is_archive; }

  /// One input may stack as well, if it is an archive or has frames.
  [[nodiscard]] bool stacks(const Listing& listing) const {
    return is_stack || (listing.has_containers && !names_results());
  }
};

struct OutputDefaults {
  Format format = Format::npy;
  std::string folder;     ///< Where results go without an OUTPUT; if empty, to a file named after the input.
  bool one_file = false;  ///< The job cannot write a result per input: a folder gets the one file.
  bool makes_pictures = false;  ///< It can write its rows as PNG pictures.
};

/// @throws SettingError
Destination resolve_destination(const OutputOptions& options, const OutputDefaults& defaults);

/// The files that an earlier run's records there call its results.
std::set<FileIdentity> earlier_outputs(const Destination& destination);

}  // namespace tensorprep
