#pragma once

// Each filter as its reference's description reads, one pixel at a time and without tables.

#include <algorithm>

#include "tensorprep/image.hpp"

namespace tensorprep::test {

/// One channel. Levels are held as floats, which lose nothing of them.
struct Plane {
  Size size;
  std::vector<float> values;

  template <class Value>
  Plane(Size plane_size, const Value& value) : size(plane_size) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) values.push_back(static_cast<float>(value(x, y)));
    }
  }

  [[nodiscard]] float at(int x, int y) const {
    return values[std::clamp(y, 0, size.height - 1) * size.width + std::clamp(x, 0, size.width - 1)];
  }
  [[nodiscard]] int level(int x, int y) const { return static_cast<int>(at(x, y)); }
  [[nodiscard]] Plane transposed() const {
    return {{size.height, size.width}, [&](int x, int y) { return at(y, x); }};
  }
};

/// `channel` is the plane's place in the tensor.
Plane resized(const Plane& from, Size to, const ImageSettings& settings, int channel);

}  // namespace tensorprep::test
