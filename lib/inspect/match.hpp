#pragma once

// Which settings turn an image into a tensor. Geometry is ranked on a few samples, then filters on exact
// pixels, then constants are fitted; whatever is found is rendered whole and compared.

#include "lib/codecs/image/image_file.hpp"
#include "lib/inspect/difference.hpp"
#include "lib/recipes/rule_call.hpp"

namespace tensorprep {

/// The settings that are searched.
struct MatchSettings {
  ImageSettings image;
  RuleCall size_rule{};

  /// @throws Error if the settings contradict each other, or do not suit the picture.
  [[nodiscard]] Placement place(Size source) const;
};

/// An image file, decoded once for each way of reading it.
class SourceImage {
 public:
  explicit SourceImage(const std::string& path);

  [[nodiscard]] const Picture& picture(const ImageSettings& settings) const;

  /// @throws Error if the settings do not suit the picture.
  [[nodiscard]] Array render(const MatchSettings& settings) const;

 private:
  std::map<std::pair<Loader, bool>, Picture> pictures_;
};

/// An image and the tensor that was made of it.
struct Example {
  SourceImage source;
  Array target;
  std::vector<ImageAxes> layouts;  ///< Those that the target may have.
};

struct Match {
  MatchSettings settings;
  std::vector<Array> tensors;  ///< What they give for each example.
  std::vector<Difference> differences;
  double unexplained = 1;  ///< The share of the targets' variation that has nothing to do with the pictures.
  bool constants_fit = false;  ///< They turn most levels into the value that the targets usually have there.

  [[nodiscard]] std::uint64_t differing_values() const;
  /// Whether a float filter was found, and all that is left is within its tolerance.
  [[nodiscard]] bool is_within_float_tolerance() const;
};

/// Is told how many of the geometries have been tried.
using MatchProgress = std::function<void(std::size_t done, std::size_t total)>;

/// The settings that are exact for all examples if there are any to be found, else the nearest.
Match find_match(std::span<const Example> examples, const MatchProgress& progress);

/// One example, under one way of reading its image and its tensor.
struct Reading {
  const Picture& picture;
  const Planes& target;
};

struct Geometry {
  double misfit;  ///< From 0 to 1.
  MatchSettings settings;
};

/// Settings of geometry alone that give every target's size, the likeliest first.
std::vector<Geometry> rank_geometries(std::span<const Reading> readings);

/// A pixel's value before conversion, and the tensor's.
struct ValuePair {
  float level;
  float value;
};

/// Sets the conversion to the simplest that turns each channel's levels into its values under
/// `settings.dtype`, or failing that to the nearest. Returns whether it holds for most levels.
bool fit_conversion(std::span<const std::vector<ValuePair>> channels, ImageSettings& settings);

}  // namespace tensorprep
