#pragma once

#include "kernels/common/pieces.hpp"
#include "kernels/image/plan.hpp"
#include "lib/recipes/image/filters.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// Makes a tensor from the 8-bit levels that the same settings give with `DType::u8`.
class LevelExpander {
 public:
  explicit LevelExpander(const ImageSettings& settings);

  /// Whether every value is that of a level, if the pixels have 8 bits.
  static bool can_expand(const ImageSettings& settings) {
    return traits_of(settings.filter).gives_levels() && !settings.pad_after_normalize;
  }

  void expand(const std::uint8_t* levels, Size canvas, const PieceSink& take) const;

 private:
  std::vector<Encoding> planes_;  // One for each channel, unless they are interleaved.
};

}  // namespace tensorprep
