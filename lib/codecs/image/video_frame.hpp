#pragma once

// One uncompressed frame of video: headerless, or with the header of its Y4M stream before it.

#include <optional>
#include <string>

#include "kernels/image/yuv.hpp"

namespace tensorprep {

struct RawFrame {
  Size size;
  PixelFormat format = PixelFormat::rgb;

  [[nodiscard]] std::uint64_t bytes() const;
};

struct FrameReading {
  std::optional<RawFrame> raw;  ///< If set, every input is such a frame.
  YuvMatrix matrix = YuvMatrix::bt601;
  std::optional<YuvRange> range;  ///< Without it, a stream's header decides.
};

/// The message for a compressed video, with the command that pipes its frames in. `file` is quoted already.
std::string video_refusal(std::string_view what, std::string_view file, std::string_view command);

constexpr std::string_view kY4mSignature = "YUV4MPEG2 ";

/// No line of a Y4M stream is longer.
constexpr std::size_t kMaxY4mLineBytes = 4096;

struct Y4mHeader {
  RawFrame frame;
  YuvRange range = YuvRange::limited;
};

/// Reads a stream's first line, without its end. @throws InputError if its frames cannot be read.
Y4mHeader read_y4m_header(std::string_view line, std::int64_t max_pixels);

}  // namespace tensorprep
