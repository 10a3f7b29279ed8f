#pragma once

#include "kernels/image/plan.hpp"
#include "kernels/image/yuv.hpp"
#include "tensorprep/image.hpp"

namespace tensorprep {

/// Every pass that one image takes. Each but the last makes packed 8-bit pixels for the next.
struct ImagePasses {
  std::optional<ImagePlan> to_gray;
  std::optional<ImagePlan> vertical_first;
  ImagePlan last;
};

/// @throws Error if pixels of this format and number cannot take these settings.
void check_format(const ImageSettings& settings, const Placement& placement, PixelFormat format);

ImagePasses plan_image(const ImageSettings& settings, const Placement& placement, PixelFormat format);

bool is_float(PixelFormat format);
bool is_blue_first(PixelFormat format);
/// For 4:2:0, those of the luma plane.
int bytes_per_pixel(PixelFormat format);

/// The format of the 8-bit pixels that have these channels.
PixelFormat packed_format(Channels channels);

struct PitchedMemory {
  const void* data;
  std::size_t bytes;
  std::size_t pitch;  ///< 0 for packed rows.
};

/// @throws Error if the memory does not hold the rows.
std::size_t checked_pitch(const PitchedMemory& memory, std::size_t row_bytes, std::size_t rows);

/// The view's rows, with its samples mapped to the settings' channels. Of 4:2:0, they are its luma plane's.
/// @throws Error if the view's pitch, size and length disagree.
PixelRows rows_of(const ImageView& view, const ImageSettings& settings);

}  // namespace tensorprep
