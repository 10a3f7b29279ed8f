#include "lib/codecs/image/video_frame.hpp"

#include "lib/codecs/image/codecs.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// The kinds of 4:2:0 differ in where a colour lies among its four pixels, which OpenCV ignores too.
PixelFormat y4m_format(std::string_view name) {
  if (name == "mono") return PixelFormat::gray;
  require(name == "420" || name == "420jpeg" || name == "420mpeg2" || name == "420paldv",
          "its Y4M colour space is {}, and only 8-bit 4:2:0 and mono are read; give FFmpeg -pix_fmt yuv420p",
          excerpt(name));
  return PixelFormat::yuv420p;
}

ImageHeader header_of(const RawFrame& frame, const ImageReading& reading, YuvRange stated_range) {
  return {.stored = frame.size,
          .format = frame.format,
          .chroma = {.matrix = reading.frames.matrix, .range = reading.frames.range.value_or(stated_range)}};
}

ImageHeader read_raw_header(const FileView& file, const ImageReading& reading) {
  const RawFrame frame = reading.frames.raw.value_or(RawFrame{});
  require(file.size() == frame.bytes(), "it has {} bytes, and a frame of `raw` has {}", file.size(),
          frame.bytes());
  return header_of(frame, reading, YuvRange::limited);
}

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  std::string_view rest = file.substr(0, 2 * kMaxY4mLineBytes);
  const std::size_t start_bytes = rest.size();
  const Y4mHeader header = read_y4m_header(take_until(rest, '\n'), reading.max_pixels);
  require(take_until(rest, '\n').starts_with("FRAME"), "its Y4M stream has no frame");
  const std::uint64_t bytes = file.size() - (start_bytes - rest.size());
  require(bytes >= header.frame.bytes(), "its Y4M frame ends early: the file is truncated");
  require(bytes == header.frame.bytes(),
          "it is a Y4M stream of several frames; name it as an input that ends with .y4m, or pipe it to -");
  return header_of(header.frame, reading, header.range);
}

Bytes last_frame(const Bytes& file, const ImageHeader& header, const ImageReading& /*reading*/,
                 Warnings& /*warnings*/) {
  const std::uint64_t bytes = RawFrame{header.stored, header.format}.bytes();
  return file.slice(file.size() - bytes, bytes);
}

}  // namespace

std::uint64_t RawFrame::bytes() const {
  const auto pixels = static_cast<std::uint64_t>(size.width) * size.height;
  if (!is_yuv(format)) return format == PixelFormat::gray ? pixels : 3 * pixels;
  return pixels + 2 * ceil_div<std::uint64_t>(size.width, 2) * ceil_div<std::uint64_t>(size.height, 2);
}

std::string video_refusal(std::string_view what, std::string_view file, std::string_view command) {
  return fmt::format(
      "it is {}, which tensorprep does not read; pipe its frames in: ffmpeg -i {} -f yuv4mpegpipe -pix_fmt "
      "yuv420p - | tensorprep {} - OUTPUT",
      what, file, command);
}

Y4mHeader read_y4m_header(std::string_view line, std::int64_t max_pixels) {
  Y4mHeader header{};
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::optional<std::string> colour_space;
  for (const std::string_view field : split_words(line)) {
    if (field.front() == 'W') width = parse_integer(field.substr(1)).value_or(0);
    if (field.front() == 'H') height = parse_integer(field.substr(1)).value_or(0);
    if (field.front() == 'C') colour_space = field.substr(1);
    // Older programs state it only in this way, which FFmpeg reads too.
    if (field.starts_with("XYSCSS=") && !colour_space) colour_space = lower_case(field.substr(7));
    if (field == "XCOLORRANGE=FULL") header.range = YuvRange::full;
  }
  header.frame.format = y4m_format(colour_space.value_or("420"));
  header.frame.size = checked_size(width, height, {.max_pixels = max_pixels});
  return header;
}

const Codec kRawFrameCodec{read_raw_header, last_frame};
const Codec kY4mCodec{read_header, last_frame};

}  // namespace tensorprep
