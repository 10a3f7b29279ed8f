#pragma once

// Arrays seen as images, where their shape allows it.

#include "lib/inspect/result_file.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

struct ImageAxes {
  std::int64_t images = 1;
  int channels = 1;
  Size size;
  Layout layout = Layout::nchw;

  [[nodiscard]] std::size_t image_values() const {
    return static_cast<std::size_t>(channels) * size.width * size.height;
  }

  [[nodiscard]] std::size_t index(std::size_t channel, std::size_t x, std::size_t y) const {
    return layout == Layout::nchw ? (channel * size.height + y) * size.width + x
                                  : (y * size.width + x) * channels + channel;
  }
};

/// One or three channels, first or last, with or without a batch; or plain maps such as masks.
/// `layout` decides where the shape does not.
std::optional<ImageAxes> image_axes_of(const ArrayInfo& info, std::optional<Layout> layout = std::nullopt);

/// By its manifest, if it has one.
std::optional<ImageAxes> image_axes_of(const ResultArray& array);

/// One image's stored values.
StoredArray image_of(const StoredArray& array, const ImageAxes& axes, std::int64_t image);

inline Array load_image(const StoredArray& array, const ImageAxes& axes, std::int64_t image) {
  return image_of(array, axes, image).load();
}

struct Planes {
  Planes(const Array& image, const ImageAxes& image_axes);

  [[nodiscard]] float at(int channel, int x, int y) const { return values[axes.index(channel, x, y)]; }

  ImageAxes axes;
  std::vector<float> values;
};

/// Least squares for y = slope * x + offset.
class LineFit {
 public:
  void add(double x, double y);

  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] bool has_slope() const { return xx_ > 0; }
  [[nodiscard]] double slope() const { return has_slope() ? xy_ / xx_ : 0; }
  [[nodiscard]] double offset() const { return mean_y_ - slope() * mean_x_; }

  /// Sums of squares: of y about its mean, and of what the line leaves of that.
  [[nodiscard]] double spread() const { return yy_; }
  [[nodiscard]] double residual() const { return std::max(yy_ - slope() * xy_, 0.0); }

 private:
  double count_ = 0;
  double mean_x_ = 0;
  double mean_y_ = 0;
  double xx_ = 0;
  double xy_ = 0;
  double yy_ = 0;
};

}  // namespace tensorprep
