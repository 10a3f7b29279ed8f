#include <stb_image.h>

#include <algorithm>
#include <climits>

#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "lib/files/module.hpp"

#define LIBSTB(function) TENSORPREP_FROM_MODULE("stb", "TGA", function)

namespace tensorprep {
namespace {

constexpr std::size_t kHeaderBytes = 18;

/// Feeds stb_image, which would otherwise read zeros past the end of a file and say nothing.
class Feed {
 public:
  explicit Feed(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool ran_out() const { return ran_out_; }

  static int read(void* self, char* to, int wanted) {
    Feed& feed = *static_cast<Feed*>(self);
    // The first read fills stb's own buffer; later ones into that buffer need only one byte.
    if (feed.buffer_ == nullptr) feed.buffer_ = to;
    const std::size_t given = feed.rest_.copy(to, wanted);
    feed.rest_.remove_prefix(given);
    feed.ran_out_ |= to == feed.buffer_ ? given == 0 : given < static_cast<std::size_t>(wanted);
    return static_cast<int>(given);
  }
  static void skip(void* self, int bytes) {
    std::string_view& rest = static_cast<Feed*>(self)->rest_;
    rest.remove_prefix(std::min<std::size_t>(bytes, rest.size()));
  }
  static int at_end(void* self) { return static_cast<Feed*>(self)->rest_.empty() ? 1 : 0; }

 private:
  std::string_view rest_;
  const char* buffer_ = nullptr;
  bool ran_out_ = false;
};

bool has_16_bit_colours(const Bytes& file) {
  const bool is_gray = (file.data()[2] & 7) == 3;
  return !is_gray && file.data()[file.data()[1] != 0 ? 7 : 16] == 16;
}

/// Pillow takes the top bit of a 16-bit colour to mean transparent, and stb_image drops that bit. So it is
/// given a copy of the file in which those colours are the background's.
Bytes with_background_painted(const Bytes& file, Alpha background) {
  Bytes copy = Bytes::copy_of(std::span(file.text()));
  std::uint8_t* bytes = copy.data();
  std::size_t at = kHeaderBytes + bytes[0];
  const auto paint = [&](std::size_t colours) {
    for (; colours > 0 && at + 2 <= copy.size(); --colours, at += 2) {
      if (bytes[at + 1] >= 0x80) std::fill_n(bytes + at, 2, background_level(background));
    }
  };
  const bool has_map = bytes[1] != 0;
  const bool has_runs = bytes[2] >= 8;
  if (has_map || !has_runs) {
    paint(has_map ? load<std::uint16_t>(bytes + 5) : copy.size());
    return copy;
  }
  while (at < copy.size()) {
    const int packet = bytes[at++];
    paint(packet >= 0x80 ? 1 : packet + 1);
  }
  return copy;
}

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const Bytes start = file.start();
  ImageHeader header{
      checked_size(load<std::uint16_t>(start.data() + 12), load<std::uint16_t>(start.data() + 14), reading)};
  header.working_bytes = 7 * header.pixel_count();  // stb_image has the picture as RGBA, and then as RGB.
  if (reading.alpha != Alpha::drop && has_16_bit_colours(start)) header.working_bytes += file.size();
  return header;
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
             Warnings& /*warnings*/) {
  // stb_image would misread the first, and ignores the second.
  require(file.data()[1] == 0 || load<std::uint16_t>(file.data() + 3) == 0,
          "its TGA colour map does not start at entry 0, which is not supported");
  const bool is_mirrored = (file.data()[17] & 0x10) != 0;
  const bool drops_alpha = reading.alpha == Alpha::drop;
  const Bytes fed =
      !drops_alpha && has_16_bit_colours(file) ? with_background_painted(file, reading.alpha) : file;
  const int wanted_channels = drops_alpha ? 3 : 4;
  Feed feed(fed.text());
  const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::at_end};
  Size size;
  int channels = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      LIBSTB(stbi_load_from_callbacks)(&callbacks, &feed, &size.width, &size.height, &channels,
                                       wanted_channels),
      LIBSTB(stbi_image_free));
  require(!feed.ran_out(), "the TGA stream ends early: the file is truncated");
  require(pixels != nullptr && size == header.stored, "the TGA stream cannot be decoded");
  const std::span<const stbi_uc> decoded(pixels.get(), wanted_channels * header.pixel_count());
  const Bytes stored = drops_alpha ? Bytes::copy_of(decoded) : composite_rgba(decoded, reading.alpha);
  return upright_pixels(stored, {size, is_mirrored ? 2 : 1});
}

}  // namespace

bool looks_like_tga(const Bytes& file) {
  // Its second byte, 0 or 1, sets it apart from the other formats that stb_image knows.
  Size size;
  int channels = 0;
  return file.size() > kHeaderBytes && file.data()[1] <= 1 &&
         LIBSTB(stbi_info_from_memory)(file.data(),
                                       static_cast<int>(std::min<std::size_t>(file.size(), INT_MAX)),
                                       &size.width, &size.height, &channels) != 0;
}

const Codec kTgaCodec{read_header, decode};

}  // namespace tensorprep
