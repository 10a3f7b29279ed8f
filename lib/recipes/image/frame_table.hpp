#pragma once

#include "lib/codecs/image/video_frame.hpp"
#include "lib/recipes/setting.hpp"

namespace tensorprep {

/// The rows that say what a frame of video holds.
std::vector<Setting> frame_settings(FrameReading& reading);

}  // namespace tensorprep
