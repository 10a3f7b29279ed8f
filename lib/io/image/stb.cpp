// GIF and TGA.

#include <stb_image.h>

#include <algorithm>
#include <climits>

#include "lib/io/image/codecs.hpp"

namespace tensorprep {
namespace {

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

/// Clears the first frame's transparency flag, so that those pixels show their palette colour.
void make_gif_opaque(std::string& gif) {
  constexpr std::size_t kScreenBytes = 13;
  if (gif.size() < kScreenBytes) return;
  std::size_t at = kScreenBytes + ((gif[10] & 0x80) != 0 ? 6 << (gif[10] & 7) : 0);
  for (; at + 3 < gif.size() && gif[at] == '!'; ++at) {
    if (gif[at + 1] == '\xf9') gif[at + 3] &= ~1;
    for (at += 2; at < gif.size() && gif[at] != 0;) at += 1 + static_cast<std::uint8_t>(gif[at]);
  }
}

bool is_gif(const Bytes& file) { return file.text().starts_with("GIF8"); }

ImageHeader read_header(const Bytes& file, const ImageReading& reading) {
  const std::size_t size_offset = is_gif(file) ? 6 : 12;
  require(file.size() >= size_offset + 4, "the file is truncated");
  return {checked_size(load<std::uint16_t>(file.data() + size_offset),
                       load<std::uint16_t>(file.data() + size_offset + 2), reading)};
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& /*reading*/,
             Warnings& /*warnings*/) {
  std::string bytes(file.text());
  if (is_gif(file)) make_gif_opaque(bytes);
  Feed feed(bytes);
  const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::at_end};
  Size size;
  int channels = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_callbacks(&callbacks, &feed, &size.width, &size.height, &channels, 3), stbi_image_free);
  const char* format = is_gif(file) ? "GIF" : "TGA";
  require(!feed.ran_out(), "the {} stream ends early: the file is truncated", format);
  require(pixels != nullptr && size == header.stored, "the {} stream cannot be decoded", format);
  return Bytes::copy_of(std::span<const stbi_uc>(pixels.get(), std::size_t{3} * size.width * size.height));
}

}  // namespace

bool looks_like_tga(const Bytes& file) {
  // Its second byte, 0 or 1, sets it apart from the other formats that stb_image knows.
  constexpr std::size_t kHeaderBytes = 18;
  Size size;
  int channels = 0;
  return file.size() > kHeaderBytes && file.data()[1] <= 1 &&
         stbi_info_from_memory(file.data(), static_cast<int>(std::min<std::size_t>(file.size(), INT_MAX)),
                               &size.width, &size.height, &channels) != 0;
}

const Codec kStbCodec{read_header, decode};

}  // namespace tensorprep
