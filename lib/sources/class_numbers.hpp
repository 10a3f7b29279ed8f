#pragma once

// The class of each sample, as data sets for classifiers give it: by its folder, or by a member of its
// archive.

#include <span>

#include "lib/common/warnings.hpp"
#include "lib/sources/item.hpp"

namespace tensorprep {

bool is_class_member(std::string_view name);

/// Replaces an entry's companions with the number in its `.cls` member, if it has one. A member that holds
/// anything else fails the item.
void take_class_member(Entry& entry);

/// Numbers the subfolders of `roots` in sorted order, as torchvision's ImageFolder does, and gives each item
/// the number of its own. Returns their names, or none unless all items lie in such subfolders.
std::vector<std::string> number_class_folders(std::span<const std::string> roots, std::span<Item> items,
                                              Warnings& remarks);

}  // namespace tensorprep
