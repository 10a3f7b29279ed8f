#pragma once

// The files of labelme and of Cityscapes. Each is a JSON object with an image's size and a list of labelled
// shapes, in the order in which they are drawn. An object's id is its place in that list, from 1, and its
// category is its label.

#include "lib/codecs/labels/labels.hpp"

namespace tensorprep {

/// `file` is followed by `kReadPadding` bytes. Both throw InputError if it is not laid out as its tool does.
LabelSet read_labelme(const Bytes& file);
LabelSet read_cityscapes(const Bytes& file);

}  // namespace tensorprep
