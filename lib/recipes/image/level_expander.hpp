#pragma once

#include "kernels/common/pieces.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/recipe_settings.hpp"

namespace tensorprep {

/// Makes an f32 tensor from its 8-bit levels.
class LevelExpander {
 public:
  explicit LevelExpander(const ImageRecipeSettings& settings);

  /// Whether every value is that of a level, if the pixels have 8 bits.
  static bool can_expand(const ImageSettings& settings) {
    return traits_of(settings.filter).gives_levels() && !settings.pad_after_normalize;
  }

  /// The settings that give the levels which `expand` takes.
  static ImageRecipeSettings level_settings(ImageRecipeSettings settings);

  /// Expands one row of the tensor, and returns the end of its levels.
  const std::uint8_t* expand(const std::uint8_t* levels, Size canvas, const PieceSink& take) const;

 private:
  /// For patches whose channels are planes. The levels have each plane once, however many frames repeat it.
  const std::uint8_t* expand_patches(const std::uint8_t* levels, Size canvas, const PieceSink& take) const;

  std::vector<Encoding> planes_;  // One for each channel, unless they are interleaved or in patches.
};

}  // namespace tensorprep
