#pragma once

// YOLO's label files, with a row `class x y x y ...` for each object. Coordinates are shares of the picture's
// sides, so the file does not know the size of its image.

#include "lib/codecs/labels/labels.hpp"

namespace tensorprep {

/// Whether its first row begins as a row of numbers does.
bool looks_like_yolo(std::string_view start);

/// An object's id is its line's number. @throws InputError naming a line whose class is not a number.
LabelSet read_yolo(const Bytes& file);

/// A row of this many coordinates is a box, and has no outline.
constexpr std::size_t kYoloBoxValues = 4;

/// The coordinates in an object's outline, as Ultralytics holds them. @throws InputError
std::vector<float> yolo_coordinates(std::string_view outline);

}  // namespace tensorprep
