// GIF and TGA.

#include <stb_image.h>

#include <algorithm>
#include <climits>

#include "lib/io/image/codecs.hpp"
#include "lib/io/image/orientation.hpp"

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

/// What the loaders show where a GIF's first frame is transparent or absent: OpenCV the background
/// colour, Pillow the transparent entry's own colour, or else the first entry's.
class GifBackdrop {
 public:
  /// Makes the frame opaque in that colour, since stb_image would leave it black.
  GifBackdrop(std::string& gif, Loader loader) {
    constexpr std::size_t kScreenBytes = 13;
    constexpr std::size_t kFrameBytes = 10;
    const auto byte = [&](std::size_t at) -> std::size_t {
      return at < gif.size() ? static_cast<std::uint8_t>(gif[at]) : 0;
    };
    const auto table_bytes = [&](std::size_t flags) -> std::size_t {
      return (byte(flags) & 0x80) != 0 ? 6 << (byte(flags) & 7) : 0;
    };
    std::optional<std::size_t> transparent;
    std::size_t at = kScreenBytes + table_bytes(10);
    for (; byte(at) == '!'; ++at) {
      if (byte(at + 1) == 0xf9 && (byte(at + 3) & 1) != 0) {
        gif[at + 3] &= ~1;
        transparent = 3 * byte(at + 6);
      }
      for (at += 2; byte(at) != 0;) at += 1 + byte(at);
    }
    const auto number = [&](std::size_t offset) {
      return static_cast<int>(byte(at + offset) | byte(at + offset + 1) << 8);
    };
    frame_ = {number(1), number(3), number(1) + number(5), number(3) + number(7)};
    const bool has_own_table = table_bytes(at + 9) != 0;
    const std::size_t table = has_own_table ? at + kFrameBytes : kScreenBytes;
    const bool in_table = transparent.value_or(0) < table_bytes(has_own_table ? at + 9 : 10);
    for (std::size_t channel = 0; channel < colour_.size(); ++channel) {
      const std::size_t entry = table + transparent.value_or(0) + channel;
      if (loader == Loader::pillow && in_table) colour_[channel] = byte(entry);
      if (loader == Loader::opencv && 3 * byte(11) < table_bytes(10))
        colour_[channel] = byte(kScreenBytes + 3 * byte(11) + channel);
      if (transparent && in_table && entry < gif.size()) gif[entry] = static_cast<char>(colour_[channel]);
    }
  }

  void fill_around_frame(std::uint8_t* pixels, Size size) const {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x, pixels += 3) {
        if (x < frame_[0] || y < frame_[1] || x >= frame_[2] || y >= frame_[3])
          std::copy(colour_.begin(), colour_.end(), pixels);
      }
    }
  }

 private:
  std::array<int, 4> frame_{};
  std::array<std::uint8_t, 3> colour_{};
};

bool is_gif(const Bytes& file) { return file.text().starts_with("GIF8"); }

ImageHeader read_header(const Bytes& file, const ImageReading& reading) {
  const std::size_t size_offset = is_gif(file) ? 6 : 12;
  require(file.size() >= size_offset + 4, "the file is truncated");
  return {checked_size(load<std::uint16_t>(file.data() + size_offset),
                       load<std::uint16_t>(file.data() + size_offset + 2), reading)};
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading,
             Warnings& /*warnings*/) {
  std::string bytes(file.text());
  std::optional<GifBackdrop> backdrop;
  if (is_gif(file)) backdrop.emplace(bytes, reading.loader);
  // stb_image would misread the first, and ignores the second.
  require(is_gif(file) || bytes[1] == 0 || load<std::uint16_t>(&bytes[3]) == 0,
          "its TGA colour map does not start at entry 0, which is not supported");
  const bool is_mirrored = !is_gif(file) && (bytes[17] & 0x10) != 0;
  Feed feed(bytes);
  const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::at_end};
  Size size;
  int channels = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_callbacks(&callbacks, &feed, &size.width, &size.height, &channels, 3), stbi_image_free);
  const char* format = is_gif(file) ? "GIF" : "TGA";
  require(!feed.ran_out(), "the {} stream ends early: the file is truncated", format);
  require(pixels != nullptr && size == header.stored, "the {} stream cannot be decoded", format);
  if (backdrop) backdrop->fill_around_frame(pixels.get(), size);
  const Bytes stored =
      Bytes::copy_of(std::span<const stbi_uc>(pixels.get(), std::size_t{3} * size.width * size.height));
  return upright_pixels(stored, {size, is_mirrored ? 2 : 1});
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
