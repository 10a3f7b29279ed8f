#pragma once

// Which labels belong to which picture. Names pair without their extensions.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tensorprep {

/// Where a name comes from, which says how much of it has to match.
enum class NameOrigin : std::uint8_t {
  folder,  ///< It is the path below a folder that was searched, so all of it counts.
  file,    ///< A COCO file states it, perhaps with more folders than the pictures' has.
  user,    ///< It is the whole path of a file that was named on its own.
};

struct PairingName {
  std::string path;
  NameOrigin origin = NameOrigin::folder;
};

/// A picture that labels may belong to.
struct ListedPicture {
  std::string path;
  PairingName name;
};

struct PairedLabels {
  std::vector<std::size_t> labels;  ///< Those that fit the picture best. Several cannot be told apart.
  bool is_contested = false;        ///< They fit another picture just as well.
};

/// What a picture's path shares with that of its labels: all but the extension, and Cityscapes' endings.
std::string_view shared_stem(std::string_view path);

/// Gives an entry for each picture. Pictures that differ only in their extension share their labels, unless
/// those name one of them.
std::vector<PairedLabels> pair_with_pictures(std::span<const ListedPicture> pictures,
                                             std::span<const PairingName> labels);

}  // namespace tensorprep
