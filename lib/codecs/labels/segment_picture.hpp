#pragma once

// Labels that are stored as pixels: a label PNG, and the PNG of segment ids that goes with a panoptic file.
// The pixels of each value become one object's runs.

#include "lib/codecs/labels/labels.hpp"

namespace tensorprep {

/// An object's id and its category are its stored value, never a palette's colour. In a file of 8 bits,
/// 255 has the category `kIgnoreLabel`. @throws InputError
LabelSet read_label_png(const Bytes& file, std::int64_t max_pixels, bool skips_pixels);

/// Gives the segments of one image of a panoptic file their outlines. @throws InputError
LabelSet read_panoptic_png(const Bytes& file, std::int64_t max_pixels, std::vector<LabelledObject> segments);

}  // namespace tensorprep
