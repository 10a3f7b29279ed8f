#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/mask/shapes.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

/// Collects where an image's polygons lie, to tell when they were drawn on a picture of another size or
/// scale.
class PolygonExtent {
 public:
  /// `noun` is what messages call an object.
  PolygonExtent(Size image, Fill fill, std::string_view noun) : image_(image), fill_(fill), noun_(noun) {}

  /// Takes note of the last object of `shapes`.
  void add(const Shapes& shapes, const std::string& annotation_id);

  /// The objects that reach beyond the image and cover none of its pixels.
  [[nodiscard]] std::size_t outside() const { return outside_.size(); }

  void add_warnings(Warnings& warnings) const;

 private:
  /// The box around some vertices. It starts out inside out, so that the first vertex sets every side.
  struct Box {
    double left = INFINITY;
    double top = INFINITY;
    double right = -INFINITY;
    double bottom = -INFINITY;

    void include(double x, double y) {
      *this = {std::min(left, x), std::min(top, y), std::max(right, x), std::max(bottom, y)};
    }
  };

  Size image_;
  Fill fill_;
  std::string_view noun_;
  Box all_;
  bool has_rle_ = false;
  std::vector<std::string> outside_;
};

}  // namespace tensorprep
