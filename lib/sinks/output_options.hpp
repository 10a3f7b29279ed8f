#pragma once

#include "lib/codecs/tensor/container.hpp"
#include "lib/sources/find_inputs.hpp"

namespace tensorprep {

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// What the user says of a run's outputs. They are named after the inputs and must not replace them, so those
/// are here too.
struct OutputOptions : InputOptions {
  std::vector<std::string> side_inputs;  ///< Other files that the run reads.

  std::optional<std::string> output;
  bool output_is_positional = false;
  std::optional<Format> format;
  std::size_t pack = 0;  ///< The inputs in each archive of a folder, or 0 for no archives.
  bool skip_failed = false;
  bool overwrite = false;
  bool no_manifest = false;
  bool json = false;  ///< The records are also printed.
  bool resume = false;
  std::optional<Shard> shard;
  bool strict = false;
  bool dry_run = false;
};

}  // namespace tensorprep
