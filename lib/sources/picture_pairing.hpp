#pragma once

// Which labels belong to which picture. Names pair without their extensions.

#include <span>
#include <string>
#include <vector>

namespace tensorprep {

struct PairingName {
  std::string path;
  /// The name is below the folder that was searched. Otherwise nobody has said where it starts, as with a
  /// file that is named on its own, or the `file_name` in a COCO file, and so its leading folders may be left
  /// out.
  bool is_relative = true;
};

/// For each picture, the indices of the labels that fit it best. More than one means that they cannot be told
/// apart.
std::vector<std::vector<std::size_t>> pair_with_pictures(std::span<const PairingName> pictures,
                                                         std::span<const PairingName> labels);

}  // namespace tensorprep
