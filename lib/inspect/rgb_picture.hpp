#pragma once

// Image files and image tensors as RGB pictures that can be drawn on.

#include "lib/codecs/image/image_file.hpp"
#include "lib/inspect/planes.hpp"
#include "lib/recipes/setting.hpp"

namespace tensorprep {

/// @throws Error without the path.
Picture decode_rgb(const Bytes& file, const ImageReading& reading);

/// What the user says of how an image tensor was made. Each part wins over the manifest.
struct Undoing {
  std::optional<ImageSettings> preset;
  SettingTexts settings;  ///< Any of `kUndoneSettings`.
};

/// The settings of an image job that a preview undoes.
constexpr std::array<const char*, 6> kUndoneSettings{"divisor", "multiplier", "mean",
                                                     "std",     "channels",   "layout"};

/// Turns image tensors back into the pictures that a model sees.
class TensorRestorer {
 public:
  TensorRestorer(Undoing said, Warnings& warnings) : said_(std::move(said)), warnings_(warnings) {}

  /// @throws InputError if the array holds no images.
  [[nodiscard]] ImageAxes axes_of(const ResultArray& array) const;

  /// `planes` is one image of `array`.
  Picture restore(const ResultArray& array, Planes planes);

 private:
  Undoing said_;
  Warnings& warnings_;
  std::optional<ImageSettings> undone_;
  std::string undone_path_;
};

}  // namespace tensorprep
