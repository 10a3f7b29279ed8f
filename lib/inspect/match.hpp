#pragma once

// Which settings turn an image into a tensor. Geometry is ranked on a few samples, then filters on exact
// pixels, then constants are fitted; whatever is found is rendered whole and compared.

#include "lib/codecs/image/image_file.hpp"
#include "lib/inspect/difference.hpp"

namespace tensorprep {

/// An image file, decoded once for each way of reading it.
class SourceImage {
 public:
  explicit SourceImage(const std::string& path);

  [[nodiscard]] const Picture& picture(const ImageSettings& settings) const;

  /// @throws Error if the settings do not suit the picture.
  [[nodiscard]] Array render(const ImageSettings& settings) const;

 private:
  std::map<std::pair<Loader, bool>, Picture> pictures_;
};

struct Match {
  ImageSettings settings;
  Array tensor;  ///< What they give.
  Difference difference;
  double unexplained = 1;  ///< The share of the target's variation that has nothing to do with the picture.
};

/// Bare values are taken for a square picture, either way round. @throws Error if it can be no image.
std::vector<ImageAxes> layouts_of(const ResultArray& array);

/// The exact settings if there are any to be found, else the nearest. `layouts` are those that `target` may
/// have.
Match find_match(const SourceImage& source, const Array& target, std::span<const ImageAxes> layouts);

/// Settings of geometry alone that give the target's size, the likeliest first, each with its misfit from 0
/// to 1.
std::vector<std::pair<double, ImageSettings>> rank_geometries(const Picture& picture, const Planes& target);

/// A pixel's value before conversion, and the tensor's.
struct ValuePair {
  float level;
  float value;
};

/// Sets the conversion to the simplest that turns each channel's levels into its values under
/// `settings.dtype`, or failing that to the nearest.
void fit_conversion(std::span<const std::vector<ValuePair>> channels, ImageSettings& settings);

}  // namespace tensorprep
