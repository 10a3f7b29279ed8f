#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/codecs/tensor/container.hpp"

namespace tensorprep {

struct DeviceChoice {
  enum class Kind { automatic, cpu, cuda };
  Kind kind = Kind::automatic;
  int index = 0;
};

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// What all four jobs are told about their inputs, their outputs and how to run.
struct RunOptions {
  std::vector<std::string> inputs;
  std::optional<std::string> list;
  bool null_separated = false;
  std::optional<std::string> root;
  std::vector<std::string> side_inputs;  ///< Other files that the run reads, and so must not replace.

  std::optional<std::string> output;
  bool output_is_positional = false;
  std::optional<Format> format;
  bool keep_extension = false;
  bool skip_failed = false;
  bool overwrite = false;
  bool no_manifest = false;
  bool json = false;

  DeviceChoice device;
  std::uint64_t memory = std::uint64_t{2} << 30;
  bool resume = false;
  std::optional<Shard> shard;
  bool fail_fast = false;
  bool strict = false;
  bool dry_run = false;
};

}  // namespace tensorprep
