#pragma once

// A vision transformer takes a picture as a list of square patches. This is where each value lies in it.

#include <cstddef>

#include "kernels/common/host_device.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

struct PatchLayout {
  int size = 0;    ///< Of a patch's side. 0 means that the picture is not cut into patches.
  int merge = 1;   ///< Squares of this many patches a side stay together in the list.
  int frames = 1;  ///< Each channel's plane is stored this many times, as the frames of a still video.
};

/// A value's index is the sum of one term each for its column, row, channel and frame. Within a patch, the
/// channels are planes under `Layout::nchw` and interleaved under `Layout::nhwc`.
class PatchIndex {
 public:
  TENSORPREP_HOST_DEVICE PatchIndex(PatchLayout patches, Layout layout, int channels, int canvas_width)
      : size_(patches.size),
        merge_(patches.merge),
        pixel_step_(layout == Layout::nhwc ? channels : 1),
        frame_step_(patches.size * patches.size),
        channel_step_(layout == Layout::nhwc ? 1 : frame_step_ * patches.frames),
        patch_step_(static_cast<std::size_t>(frame_step_) * patches.frames * channels),
        patches_per_row_(canvas_width / patches.size) {}

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::size_t column(int x) const {
    const int patch = x / size_;
    const int inside = patch % merge_;
    return (static_cast<std::size_t>(patch - inside) * merge_ + inside) * patch_step_ +
           static_cast<std::size_t>(x % size_) * pixel_step_;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::size_t row(int y) const {
    const int patch = y / size_;
    const std::size_t inside = patch % merge_;
    return ((patch - inside) * patches_per_row_ + inside * merge_) * patch_step_ +
           static_cast<std::size_t>(y % size_) * size_ * pixel_step_;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE int plane(int channel, int frame) const {
    return channel * channel_step_ + frame * frame_step_;
  }

 private:
  int size_;
  int merge_;
  int pixel_step_;
  int frame_step_;
  int channel_step_;
  std::size_t patch_step_;
  int patches_per_row_;
};

}  // namespace tensorprep
