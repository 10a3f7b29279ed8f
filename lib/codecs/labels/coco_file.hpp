#pragma once

// COCO, panoptic, LVIS and SA-1B files, and results lists. Segmentations stay text until their image is
// drawn, so that a large file needs little more memory than itself, and is parsed on every core.

#include <string>

#include "lib/codecs/labels/labels.hpp"

namespace tensorprep {

LabelId normalised_id(std::string text);

/// @throws Error if a file that begins with `start` cannot be JSON of these kinds.
void check_start_of_coco(std::string_view start);

/// `file` is followed by `kReadPadding` bytes. Telling labelme's and Cityscapes' JSON apart beforehand would
/// take a second pass over a large COCO file, so such a file gives a set that has nothing but its `format`.
/// @throws Error if it is not JSON of any of these kinds.
LabelSet read_coco(const Bytes& file, std::size_t piece_bytes = std::size_t{1} << 20);

}  // namespace tensorprep
