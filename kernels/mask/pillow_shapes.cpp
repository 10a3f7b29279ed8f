#include "kernels/mask/pillow_shapes.hpp"

#include "tensorprep/error.hpp"

namespace tensorprep {

void pillow_rectangle(std::array<double, 4>, Size, std::vector<RowSpan>&) {
  throw Error("rectangles are not drawn yet");
}
void pillow_ellipse(std::array<double, 4>, Size, std::vector<RowSpan>&) {
  throw Error("ellipses are not drawn yet");
}
void pillow_line(std::span<const double>, int, Size, std::vector<RowSpan>&) {
  throw Error("lines are not drawn yet");
}

}  // namespace tensorprep
