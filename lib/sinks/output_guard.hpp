#pragma once

// What is checked of a run's output names before anything is written.

#include <unordered_map>

#include "lib/sinks/output_names.hpp"

namespace tensorprep {

/// The keys of an archive's samples. Of an input's frames it keeps only the first.
class KeyGuard {
 public:
  /// @throws SettingError if an earlier item has this one's key.
  void add(const Item& item);

 private:
  std::unordered_map<std::string, std::string> labels_;
  std::unordered_map<std::string, std::string> frame_labels_;  // By the folder of their keys.
};

/// @throws SettingError if two outputs would share a name, or one would replace an input or a file that is
/// not ours.
void check_output_names(const Listing& listing, const ResultLayout& layout, const Destination& destination,
                        const OutputOptions& options);

}  // namespace tensorprep
