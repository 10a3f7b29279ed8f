#pragma once

#include "kernels/image/plan.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

inline int channel_count(const ImageSettings& settings) {
  return settings.channels == Channels::gray ? 1 : 3;
}

/// @throws Error naming the first setting that is out of range or contradicts another.
void validate(const ImageSettings& settings);

Conversion conversion_of(const ImageSettings& settings);
Encoding encoding_of(const ImageSettings& settings);

/// The canvas that the tensor's shape stands for. @throws Error unless it is `count` images under these
/// settings.
Size checked_canvas(const TensorView& out, const ImageSettings& settings, std::size_t count);

}  // namespace tensorprep
