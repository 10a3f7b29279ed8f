#pragma once

#include <optional>
#include <string_view>

#include "lib/codecs/labels/labels.hpp"

namespace tensorprep {

/// Adds one object, from polygons or either kind of RLE. `text` lies within a file from `read_file`.
/// @throws Error if it is malformed, past a limit, or an RLE of another size than `image`.
OutlineNotes add_segmentation(std::string_view text, Size image, Shapes& shapes);

/// The size that an RLE states; none for polygons.
std::optional<Size> size_of_rle(std::string_view text);

}  // namespace tensorprep
