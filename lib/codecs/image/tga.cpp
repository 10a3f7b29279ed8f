#include <stb_image.h>

#include <algorithm>
#include <climits>

#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "lib/files/module.hpp"

#define LIBSTB(function) TENSORPREP_FROM_MODULE("stb", "TGA", function)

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

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const Bytes start = file.start();
  ImageHeader header{
      checked_size(load<std::uint16_t>(start.data() + 12), load<std::uint16_t>(start.data() + 14), reading)};
  header.working_bytes = 7 * header.pixel_count();  // stb_image has the picture as RGBA, and then as RGB.
  return header;
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& /*reading*/,
             Warnings& /*warnings*/) {
  // stb_image would misread the first, and ignores the second.
  require(file.data()[1] == 0 || load<std::uint16_t>(file.data() + 3) == 0,
          "its TGA colour map does not start at entry 0, which is not supported");
  const bool is_mirrored = (file.data()[17] & 0x10) != 0;
  Feed feed(file.text());
  const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::at_end};
  Size size;
  int channels = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      LIBSTB(stbi_load_from_callbacks)(&callbacks, &feed, &size.width, &size.height, &channels, 3),
      LIBSTB(stbi_image_free));
  require(!feed.ran_out(), "the TGA stream ends early: the file is truncated");
  require(pixels != nullptr && size == header.stored, "the TGA stream cannot be decoded");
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
         LIBSTB(stbi_info_from_memory)(file.data(),
                                       static_cast<int>(std::min<std::size_t>(file.size(), INT_MAX)),
                                       &size.width, &size.height, &channels) != 0;
}

const Codec kTgaCodec{read_header, decode};

}  // namespace tensorprep
