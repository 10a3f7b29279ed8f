#pragma once

#include <map>

#include "lib/common/named.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

struct Preset {
  std::string_view description;
  std::string_view reference;  ///< The code whose bytes it gives.
  ImageSettings settings;
  /// The settings that `ImageSettings` cannot hold, spelt as on the command line.
  std::map<std::string, std::string> more;
};

/// The presets of one command; the first is its default.
const Names<Preset>& presets_of(Framing command);

/// Those of them that `ImageSettings` holds whole.
const Names<ImageSettings>& image_presets(Framing command);
Names<ImageSettings> all_image_presets();

/// Crops to `crop`, after resizing the short side so that the crop takes `share` of it.
void crop_share_of_short_side(ImageSettings& settings, Size crop, double share);

}  // namespace tensorprep
