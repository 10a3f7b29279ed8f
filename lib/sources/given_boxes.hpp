#pragma once

#include "lib/sources/annotation_listing.hpp"

namespace tensorprep {

/// A box that an object's target is drawn in instead of its own.
struct GivenBox {
  std::int32_t object;  ///< As `ObjectInImage::number`.
  BoxCorners box;
};

/// Reads a JSON list of boxes, and finds the annotation that each names. @throws InputError naming the file
/// and the entry.
std::vector<GivenBox> read_given_boxes(const std::string& path, AnnotationListing& listing);

}  // namespace tensorprep
