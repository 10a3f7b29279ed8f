#pragma once

#include "lib/codecs/labels/json_scan.hpp"
#include "lib/codecs/labels/labels.hpp"

namespace tensorprep {

/// Adds one entry of a labelme file's shapes, from its JSON text. A polygon stays a ring, and any other type
/// becomes the runs that labelme draws for it with Pillow. @throws InputError
OutlineNotes add_labelme_shape(std::string_view text, Size image, Shapes& shapes);

/// The coordinates of `[[x, y], ...]`, with x and y in turn. @throws InputError
std::vector<double> read_point_pairs(simdjson::ondemand::array points);

/// The bytes of a JSON string in Base64, as the file spells it. Like Python's decoder, it passes over
/// whatever is not in the alphabet.
Bytes bytes_of_base64(std::string_view json_string);

}  // namespace tensorprep
