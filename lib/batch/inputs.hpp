#pragma once

#include "lib/batch/destination.hpp"

namespace tensorprep {

/// Which of a folder's files a job is about, by their extensions in lower case.
struct InputKinds {
  std::span<const std::string_view> read;
  std::span<const std::string_view>
      unread;  ///< Formats that hold what the job takes, and that it passes over.
};

/// The inputs in order, with their outputs' names. What cannot be listed or holds no input becomes an item
/// with a fault. `remarks` is told of what the user may have meant as input too.
/// @throws SettingError if an input lies outside `--root`; Error if the list cannot be read.
std::vector<Item> find_inputs(const RunOptions& options, const InputKinds& kinds,
                              const Destination& destination, Warnings& remarks);

}  // namespace tensorprep
