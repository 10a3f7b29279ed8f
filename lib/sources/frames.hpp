#pragma once

// Streams and files of frames. Each frame becomes a sample that the image codecs read like a file of its own.

#include <functional>

#include "lib/codecs/image/video_frame.hpp"
#include "lib/common/limits.hpp"
#include "lib/sources/item.hpp"

namespace tensorprep {

struct FrameRules {
  std::optional<RawFrame> raw;
  std::int64_t max_pixels = kDefaultMaxPixels;
  std::string command;  ///< For the message about a compressed video.
};

/// Marks an input that the user named if it holds frames, and gives it a fault if it is a compressed video.
void classify_frames(Item& item, const FrameRules& rules);

std::unique_ptr<Unpacker> unpack_frames(const Item& input, const FrameRules& rules,
                                        std::function<bool()> should_stop);

/// Compressed videos.
constexpr auto kVideoExtensions = std::to_array<std::string_view>(
    {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv", ".mts",
     ".m2ts", ".ts", ".ogv", ".h264", ".h265", ".hevc"});

}  // namespace tensorprep
