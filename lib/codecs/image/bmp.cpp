// Windows and OS/2 bitmaps. Where only one of the two loaders reads a kind of file, its pixels serve both.

#include <bit>

#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/bmp_runs.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/palette.hpp"

namespace tensorprep {
namespace {

constexpr const char* kTruncated = "the BMP stream ends early: the file is truncated";
constexpr std::size_t kFileHeaderBytes = 14;
constexpr std::uint32_t kOs2HeaderBytes = 12;
// The masks lie at this offset, within a longer header or after this one.
constexpr std::uint32_t kPlainHeaderBytes = 40;
constexpr std::uint32_t kHeaderWithAlphaBytes = 56;

enum Compression : std::uint32_t { kNone, kRle8, kRle4, kBitFields, kJpeg, kPng };

/// The bits of red, green and blue.
using ChannelMasks = std::array<std::uint32_t, 3>;
constexpr ChannelMasks kMasks555{0x7c00, 0x3e0, 0x1f};
constexpr ChannelMasks kMasks565{0xf800, 0x7e0, 0x1f};
constexpr ChannelMasks kMasks888{0xff0000, 0xff00, 0xff};

template <class Number>
Number field(const Bytes& file, std::size_t offset) {
  require(offset + sizeof(Number) <= file.size(), kTruncated);
  return load<Number>(file.data() + offset);
}

struct BmpHeader {
  std::uint32_t bytes;
  std::int64_t width;
  std::int64_t height;  ///< Negative if the top row comes first.
  int bits;
  std::uint32_t compression = kNone;
  std::size_t colours = 0;

  explicit BmpHeader(const Bytes& file) : bytes(field<std::uint32_t>(file, 14)) {
    const bool is_os2 = bytes == kOs2HeaderBytes;
    require(is_os2 || bytes >= kPlainHeaderBytes, "it is a BMP with a header of {} bytes, which is not read",
            bytes);
    width = is_os2 ? field<std::uint16_t>(file, 18) : field<std::int32_t>(file, 18);
    height = is_os2 ? field<std::uint16_t>(file, 20) : field<std::int32_t>(file, 22);
    bits = field<std::uint16_t>(file, is_os2 ? 24 : 28);
    if (!is_os2) compression = field<std::uint32_t>(file, 30);
    if (!is_os2 && bits <= 8) colours = field<std::uint32_t>(file, 46);
    if (colours == 0 && bits <= 8) colours = std::size_t{1} << bits;
  }

  [[nodiscard]] std::size_t entry_bytes() const { return bytes == kOs2HeaderBytes ? 3 : 4; }
  [[nodiscard]] std::size_t palette_offset() const { return kFileHeaderBytes + bytes; }
};

void check_supported(const BmpHeader& bmp) {
  require(bmp.compression != kJpeg && bmp.compression != kPng,
          "it is a BMP that wraps a JPEG or PNG, which is not read");
  constexpr std::array<std::pair<std::uint32_t, int>, 11> kRead{{{kNone, 1},
                                                                 {kNone, 4},
                                                                 {kNone, 8},
                                                                 {kNone, 16},
                                                                 {kNone, 24},
                                                                 {kNone, 32},
                                                                 {kRle4, 4},
                                                                 {kRle8, 8},
                                                                 {kBitFields, 16},
                                                                 {kBitFields, 24},
                                                                 {kBitFields, 32}}};
  require(std::ranges::count(kRead, std::pair(bmp.compression, bmp.bits)) != 0,
          "it is a BMP of {} bits a pixel and compression {}, which is not read", bmp.bits, bmp.compression);
}

Palette read_palette(const Bytes& file, const BmpHeader& bmp, const ImageReading& reading,
                     Warnings& warnings) {
  require(bmp.colours <= 1 << 16, "the BMP stream is damaged: it claims a palette of {} colours",
          bmp.colours);
  Palette palette{};
  for (std::size_t index = 0; index < std::min(bmp.colours, palette.size()); ++index) {
    for (std::size_t channel = 0; channel < 3; ++channel)
      palette[index][2 - channel] =
          field<std::uint8_t>(file, bmp.palette_offset() + index * bmp.entry_bytes() + channel);
  }
  if (reading.loader != Loader::pillow) return palette;
  // Pillow drops a palette of black and white, or a ramp of greys, and then assumes 1 or 8 bits a pixel.
  const bool is_bilevel =
      bmp.colours == 2 && palette[0] == gray_ramp().front() && palette[1] == gray_ramp().back();
  const bool is_ramp = bmp.colours != 2 && is_gray_ramp(palette, bmp.colours);
  if (bmp.compression == kNone && ((is_bilevel && bmp.bits != 1) || (is_ramp && bmp.bits != 8)))
    warn_unlike_pillow("a grey BMP whose palette does not suit its depth, which it misreads", reading,
                       warnings);
  return is_ramp ? gray_ramp() : palette;
}

/// Takes one channel out of a pixel of 16 to 32 bits, and widens or narrows it to 8.
struct Channel {
  enum class Scaling { shift, whole_numbers, floats };

  std::uint32_t mask;
  Scaling scaling;

  std::uint8_t operator()(std::uint32_t pixel) const {
    const std::uint32_t value = (pixel & mask) >> std::countr_zero(mask);
    const std::uint32_t max = mask >> std::countr_zero(mask);
    if (max == 255) return value;
    if (scaling == Scaling::shift) return value << (8 - std::bit_width(max));
    if (scaling == Scaling::whole_numbers) return value * 255 / max;
    return static_cast<int>(static_cast<float>(value) * (255.0F / static_cast<float>(max)));
  }
};

std::array<Channel, 3> channels_of(const Bytes& file, const BmpHeader& bmp, Loader loader) {
  ChannelMasks masks = bmp.bits == 16 ? kMasks555 : kMasks888;
  // OpenCV heeds the masks of 32 bits only in a long header, and finds those of 16 bits only after a short
  // one.
  const bool opencv_ignores_masks =
      loader == Loader::opencv && bmp.bits == 32 && bmp.bytes < kHeaderWithAlphaBytes;
  if (bmp.compression == kBitFields && !opencv_ignores_masks)
    masks = field<ChannelMasks>(file, kFileHeaderBytes + kPlainHeaderBytes);
  if (bmp.bits == 32 && std::ranges::count(masks, 0U) != 0) masks = kMasks888;
  require(bmp.bits == 32 || (bmp.bits == 24 ? masks == kMasks888 : masks == kMasks555 || masks == kMasks565),
          "it is a BMP of {} bits with the channel masks {:#x}, {:#x} and {:#x}, which are not read",
          bmp.bits, masks[0], masks[1], masks[2]);
  Channel::Scaling scaling = Channel::Scaling::floats;
  if (bmp.bits == 16) {
    const bool suits_opencv = bmp.compression == kNone || bmp.bytes == kPlainHeaderBytes;
    scaling =
        loader == Loader::opencv && suits_opencv ? Channel::Scaling::shift : Channel::Scaling::whole_numbers;
  }
  return {{{masks[0], scaling}, {masks[1], scaling}, {masks[2], scaling}}};
}

void convert_row(const std::uint8_t* row, std::size_t width, int bits, const std::array<Channel, 3>& channels,
                 std::uint8_t* rgb) {
  for (std::size_t x = 0; x < width; ++x, row += bits / 8, rgb += 3) {
    if (bits == 24) {
      std::reverse_copy(row, row + 3, rgb);
      continue;
    }
    const std::uint32_t pixel = bits == 16 ? load<std::uint16_t>(row) : load<std::uint32_t>(row);
    for (std::size_t channel = 0; channel < 3; ++channel) rgb[channel] = channels[channel](pixel);
  }
}

/// 0 if there is no alpha. Pillow sees it only in the masks of 32 bits, and takes four empty masks for BGRA.
std::uint32_t alpha_mask_of(const Bytes& file, const BmpHeader& bmp) {
  if (bmp.bits != 32 || bmp.compression != kBitFields || bmp.bytes < kHeaderWithAlphaBytes) return 0;
  using Masks = std::array<std::uint32_t, 4>;
  const auto masks = field<Masks>(file, kFileHeaderBytes + kPlainHeaderBytes);
  return masks == Masks{} ? 0xff000000 : masks.back();
}

void composite_row(const std::uint8_t* row, std::size_t width, std::uint32_t alpha_mask, Alpha background,
                   std::uint8_t* rgb) {
  const Channel alpha{alpha_mask, Channel::Scaling::whole_numbers};
  for (std::size_t x = 0; x < width; ++x, row += 4, rgb += 3) {
    const int opacity = alpha(load<std::uint32_t>(row));
    for (std::size_t channel = 0; channel < 3; ++channel)
      rgb[channel] = composite(rgb[channel], opacity, background);
  }
}

std::string_view pixel_data(const Bytes& file, const BmpHeader& bmp, Loader loader) {
  std::size_t offset = field<std::uint32_t>(file, 10);
  // Some writers forget the palette when they work out the offset. Pillow allows for that.
  if (loader == Loader::pillow && (offset == 0 || offset == bmp.palette_offset()))
    offset = bmp.palette_offset() + bmp.colours * bmp.entry_bytes();
  require(offset < file.size(), kTruncated);
  return file.text().substr(offset);
}

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const BmpHeader bmp(file.start());
  ImageHeader header{checked_size(bmp.width, std::abs(bmp.height), reading)};
  check_supported(bmp);
  header.working_bytes = header.pixel_count();  // Runs are expanded into indices first.
  return header;
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
  const BmpHeader bmp(file);
  const std::size_t width = header.stored.width;
  const std::size_t height = header.stored.height;
  const std::uint32_t alpha_mask = reading.alpha == Alpha::drop ? 0 : alpha_mask_of(file, bmp);
  const std::string_view data = pixel_data(file, bmp, alpha_mask != 0 ? Loader::pillow : reading.loader);
  const bool has_runs = bmp.compression == kRle4 || bmp.compression == kRle8;
  const std::size_t stride = (width * bmp.bits + 31) / 32 * 4;
  require(has_runs || (height - 1) * stride + (width * bmp.bits + 7) / 8 <= data.size(), kTruncated);
  Bytes pixels = allocate_pixels(header);
  const auto stored_row = [&](std::size_t y) {
    return reinterpret_cast<const std::uint8_t*>(data.data()) + y * stride;
  };
  const auto rgb_row = [&](std::size_t y) {
    return pixels.data() + 3 * width * (bmp.height < 0 ? y : height - 1 - y);
  };
  if (bmp.bits > 8) {
    const std::array<Channel, 3> channels = channels_of(file, bmp, reading.loader);
    for (std::size_t y = 0; y < height; ++y) {
      convert_row(stored_row(y), width, bmp.bits, channels, rgb_row(y));
      if (alpha_mask != 0) composite_row(stored_row(y), width, alpha_mask, reading.alpha, rgb_row(y));
    }
    return pixels;
  }
  const Palette palette = read_palette(file, bmp, reading, warnings);
  std::vector<std::uint8_t> indices = has_runs
                                          ? decode_bmp_runs(data, header.stored, bmp.bits, reading, warnings)
                                          : std::vector<std::uint8_t>(width);
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; !has_runs && x < width; ++x)
      indices[x] = packed_value(stored_row(y), x, bmp.bits);
    apply_palette(std::span(indices).subspan(has_runs ? y * width : 0, width), palette, rgb_row(y));
  }
  return pixels;
}

std::size_t length(const Bytes& file) { return field<std::uint32_t>(file, 2); }

}  // namespace

const Codec kBmpCodec{read_header, decode, length};

}  // namespace tensorprep
