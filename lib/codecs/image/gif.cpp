// A GIF's first frame. The loaders agree on its indices, and differ in how they colour them.

#include <utility>
#include <vector>

#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/gif_lzw.hpp"
#include "lib/codecs/image/palette.hpp"

namespace tensorprep {
namespace {

constexpr const char* kTruncated = "the GIF stream ends early: the file is truncated";

struct GifFrame {
  int left = 0;
  int top = 0;
  Size size;
  bool is_interlaced = false;
  std::string_view colours;  ///< The local table, if it has one.
  std::optional<int> transparent_index;
  int literal_bits = 0;
};

/// Walks through the file's blocks.
class GifReader {
 public:
  explicit GifReader(const Bytes& file) : rest_(file.text()) {
    take(6);  // The signature.
    screen = {word(), word()};
    const int flags = byte();
    background_index = byte();
    take(1);  // The aspect ratio.
    colours = colour_table(flags);
  }

  /// Reads up to the next frame's data; none at the file's end. Stray bytes are passed over, as Pillow does.
  std::optional<GifFrame> next_frame() {
    constexpr int kGraphicControl = 0xf9;
    GifFrame frame;
    for (int introducer = byte(); introducer != ','; introducer = byte()) {
      if (introducer == ';') return std::nullopt;
      if (introducer != '!') continue;
      const int label = byte();
      const std::string extension = take_blocks();
      if (label == kGraphicControl && extension.size() >= 4 && (extension[0] & 1) != 0)
        frame.transparent_index = static_cast<std::uint8_t>(extension[3]);
    }
    frame.left = word();
    frame.top = word();
    frame.size = {word(), word()};
    const int flags = byte();
    frame.is_interlaced = (flags & 0x40) != 0;
    frame.colours = colour_table(flags);
    frame.literal_bits = byte();
    return frame;
  }

  /// Joins the blocks of a frame or an extension. A file may end within them, and still hold all of a frame's
  /// pixels.
  std::string take_blocks() {
    std::string joined;
    while (!rest_.empty()) {
      const std::size_t length = byte();
      if (length == 0) break;
      joined.append(take(std::min(length, rest_.size())));
    }
    return joined;
  }

  /// Counts the frames that are left, up to the file's end or any damage.
  std::size_t skip_frames() {
    std::size_t frames = 0;
    try {
      for (; next_frame(); ++frames) take_blocks();
    } catch (const Error&) {
      rest_ = {};
    }
    return frames;
  }

  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }

  Size screen;
  int background_index = 0;
  std::string_view colours;  ///< The global table, if there is one.

 private:
  std::string_view take(std::size_t bytes) {
    require<TruncatedFile>(bytes <= rest_.size(), kTruncated);
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }
  int byte() { return static_cast<std::uint8_t>(take(1).front()); }
  int word() { return load<std::uint16_t>(take(2).data()); }
  std::string_view colour_table(int flags) { return take((flags & 0x80) != 0 ? 6 << (flags & 7) : 0); }

  std::string_view rest_;
};

GifFrame first_frame(GifReader& gif) {
  const std::optional<GifFrame> frame = gif.next_frame();
  require(frame && frame->size.width > 0 && frame->size.height > 0,
          "the GIF stream is damaged: it has no first frame");
  return *frame;
}

struct Colouring {
  Palette palette{};
  std::array<std::uint8_t, 3> backdrop{};  ///< Around a frame that is smaller than the screen.
};

void copy_colours(std::string_view table, Palette& palette) {
  for (std::size_t at = 0; at < table.size(); ++at) palette[at / 3][at % 3] = table[at];
}

/// The backdrop is transparent too. Where alpha is dropped, a transparent pixel keeps its entry's colour.
Colouring as_pillow(const GifReader& gif, const GifFrame& frame, Alpha alpha) {
  const std::string_view table = frame.colours.empty() ? gif.colours : frame.colours;
  Palette palette{};
  copy_colours(table, palette);
  if (is_gray_ramp(palette, table.size() / 3)) palette = gray_ramp();
  if (alpha != Alpha::drop && frame.transparent_index)
    palette[*frame.transparent_index].fill(background_level(alpha));
  return {palette, palette[frame.transparent_index.value_or(0)]};
}

/// A transparent pixel shows the background colour, and the global table stands behind a short local one.
Colouring as_opencv(const GifReader& gif, const GifFrame& frame) {
  Colouring colouring;
  copy_colours(gif.colours, colouring.palette);
  colouring.backdrop = colouring.palette[gif.background_index];
  copy_colours(frame.colours, colouring.palette);
  if (gif.colours.empty() && frame.colours.empty()) {
    colouring.palette = gray_ramp();
    colouring.palette[1].fill(255);
  }
  if (frame.transparent_index) colouring.palette[*frame.transparent_index] = colouring.backdrop;
  return colouring;
}

/// The rows of a frame, in the order in which they are stored.
std::vector<int> stored_rows(const GifFrame& frame) {
  using Passes = std::vector<std::pair<int, int>>;
  std::vector<int> rows;
  for (const auto& [first, step] :
       frame.is_interlaced ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int y = first; y < frame.size.height; y += step) rows.push_back(y);
  }
  return rows;
}

ImageHeader read_header(const Bytes& file, const ImageReading& reading) {
  GifReader gif(file);
  checked_size(std::max(gif.screen.width, 1), std::max(gif.screen.height, 1), reading);
  // Pillow enlarges the screen to hold the frame, and OpenCV refuses such a file.
  const GifFrame frame = first_frame(gif);
  ImageHeader header{checked_size(std::max(gif.screen.width, frame.left + frame.size.width),
                                  std::max(gif.screen.height, frame.top + frame.size.height), reading)};
  header.working_bytes = header.pixel_count();  // The indices into the palette.
  return header;
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
  GifReader gif(file);
  const GifFrame frame = first_frame(gif);
  const std::size_t width = frame.size.width;
  const Bytes indices(width * frame.size.height);
  decode_gif_lzw(gif.take_blocks(), frame.literal_bits, indices.as<std::uint8_t>());
  hint_of_further_frames(1 + gif.skip_frames(), warnings);

  const bool is_composited = reading.alpha != Alpha::drop && frame.transparent_index;
  const bool follows_opencv =
      reading.loader == Loader::opencv && header.stored == gif.screen && !is_composited;
  const Colouring colouring = follows_opencv ? as_opencv(gif, frame) : as_pillow(gif, frame, reading.alpha);
  Bytes pixels = allocate_pixels(header);
  for (std::size_t at = 0; frame.size != header.stored && at < pixels.size(); at += 3)
    std::copy_n(colouring.backdrop.begin(), 3, pixels.data() + at);
  const std::uint8_t* row = indices.data();
  for (const std::size_t y : stored_rows(frame)) {
    const std::size_t first = (frame.top + y) * header.stored.width + frame.left;
    apply_palette({std::exchange(row, row + width), width}, colouring.palette, pixels.data() + 3 * first);
  }
  return pixels;
}

std::size_t length(const Bytes& file) {
  GifReader gif(file);
  gif.skip_frames();
  return file.size() - gif.bytes_left();
}

}  // namespace

const Codec kGifCodec{header_from_start<read_header>, decode, length};

}  // namespace tensorprep
