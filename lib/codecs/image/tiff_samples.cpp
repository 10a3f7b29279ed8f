#include "lib/codecs/image/tiff_samples.hpp"

#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/palette.hpp"

namespace tensorprep {
namespace {

struct SampleMode {
  int photometric;
  std::array<int, 6> bits;
  int min_samples;
  int max_samples;
};

constexpr std::array kSampleModes{SampleMode{PHOTOMETRIC_MINISWHITE, {1, 2, 4, 8, 16}, 1, 1},
                                  SampleMode{PHOTOMETRIC_MINISBLACK, {1, 2, 4, 8, 12, 16}, 1, 1},
                                  SampleMode{PHOTOMETRIC_MINISBLACK, {8}, 2, 2},
                                  SampleMode{PHOTOMETRIC_YCBCR, {8}, 1, 1},
                                  SampleMode{PHOTOMETRIC_PALETTE, {1, 2, 4, 8}, 1, 1},
                                  SampleMode{PHOTOMETRIC_PALETTE, {8}, 2, 2},
                                  SampleMode{PHOTOMETRIC_RGB, {8}, 3, 6},
                                  SampleMode{PHOTOMETRIC_RGB, {16}, 3, 4},
                                  SampleMode{PHOTOMETRIC_SEPARATED, {8}, 4, 6},
                                  SampleMode{PHOTOMETRIC_SEPARATED, {16}, 4, 4}};

enum class Conversion { palette, rgb, premultiplied_rgb, cmyk };

Conversion conversion_of(const TiffLayout& layout) {
  if (layout.photometric == PHOTOMETRIC_SEPARATED) return Conversion::cmyk;
  if (layout.photometric != PHOTOMETRIC_RGB) return Conversion::palette;
  const bool is_premultiplied = layout.samples > 3 && !layout.extra_samples.empty() &&
                                layout.extra_samples.front() == EXTRASAMPLE_ASSOCALPHA;
  return is_premultiplied ? Conversion::premultiplied_rgb : Conversion::rgb;
}

std::size_t samples_used_by(Conversion conversion, Alpha alpha) {
  if (conversion == Conversion::palette) return alpha == Alpha::drop ? 1 : 2;
  return conversion == Conversion::rgb && alpha == Alpha::drop ? 3 : 4;
}

/// The file's own colours, or the greys that its samples stand for.
Palette palette_of(const TiffDecoder& decoder) {
  const TiffLayout& layout = decoder.layout();
  const int max = (1 << std::min(layout.bits, 8)) - 1;
  std::array<const std::uint16_t*, 3> curves{};
  const bool has_colours = layout.photometric == PHOTOMETRIC_PALETTE;
  require(!has_colours || LIBTIFF(TIFFGetField)(decoder.handle(), TIFFTAG_COLORMAP, curves.data(), &curves[1],
                                                &curves[2]) != 0,
          "it is a TIFF of palette indices without a palette");
  Palette palette{};
  for (int index = 0; index <= max; ++index) {
    const int gray = (layout.photometric == PHOTOMETRIC_MINISWHITE ? max - index : index) * 255 / max;
    for (std::size_t channel = 0; channel < 3; ++channel)
      palette[index][channel] = has_colours ? curves[channel][index] >> 8 : gray;
  }
  return palette;
}

/// Decodes one tile or strip at a time, and converts it a row at a time.
class SampleReader {
 public:
  SampleReader(const TiffDecoder& decoder, Alpha alpha)
      : decoder_(decoder),
        layout_(decoder.layout()),
        alpha_(alpha),
        conversion_(conversion_of(layout_)),
        palette_(conversion_ == Conversion::palette ? palette_of(decoder) : Palette{}),
        row_bytes_(layout_.is_tiled ? LIBTIFF(TIFFTileRowSize)(decoder.handle())
                                    : LIBTIFF(TIFFScanlineSize)(decoder.handle())) {
    const std::size_t used = samples_used_by(conversion_, alpha);
    channels_.assign(used, std::vector<std::uint8_t>(layout_.block_width));
    decoder.check(8 * row_bytes_ >=
                  layout_.block_width * layout_.bits * (layout_.is_planar ? 1 : layout_.samples));
    for (std::size_t plane = 0; plane < (layout_.is_planar ? used : 1); ++plane)
      planes_.emplace_back(row_bytes_ * layout_.block_height);
  }

  void read_block(std::size_t left, std::size_t top, std::uint8_t* picture) {
    const std::size_t columns = std::min(layout_.block_width, layout_.width - left);
    const std::size_t rows = std::min(layout_.block_height, layout_.height - top);
    TIFF* tiff = decoder_.handle();
    for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
      const Bytes& block = planes_[plane];
      const auto room = static_cast<tmsize_t>(block.size());
      const tmsize_t got =
          layout_.is_tiled
              ? LIBTIFF(TIFFReadEncodedTile)(tiff, LIBTIFF(TIFFComputeTile)(tiff, left, top, 0, plane),
                                             block.data(), room)
              : LIBTIFF(TIFFReadEncodedStrip)(tiff, LIBTIFF(TIFFComputeStrip)(tiff, top, plane), block.data(),
                                              room);
      decoder_.check(got >= static_cast<tmsize_t>(rows * row_bytes_));
    }
    for (std::size_t y = 0; y < rows; ++y) {
      for (std::size_t channel = 0; channel < channels_.size(); ++channel) unpack(channel, y, columns);
      std::uint8_t* rgb = picture + 3 * ((top + y) * layout_.width + left);
      convert(columns, rgb);
      for (std::size_t at = 0; alpha_ != Alpha::drop && at < 3 * columns; ++at)
        rgb[at] = composite(rgb[at], channels_.back()[at / 3], alpha_);
    }
  }

  [[nodiscard]] bool has_clipped() const { return has_clipped_; }

 private:
  /// Gives one channel of a row a byte for each pixel.
  void unpack(std::size_t channel, std::size_t y, std::size_t columns) {
    const std::uint8_t* row = planes_[layout_.is_planar ? channel : 0].data() + y * row_bytes_;
    const std::size_t first = layout_.is_planar ? 0 : channel;
    const std::size_t step = layout_.is_planar ? 1 : layout_.samples;
    std::uint8_t* out = channels_[channel].data();
    const auto fill = [&](const auto& sample) {
      for (std::size_t x = 0; x < columns; ++x) out[x] = sample(first + x * step);
    };
    if (layout_.bits == 8) return fill([&](std::size_t at) { return row[at]; });
    if (layout_.bits == 16)
      return fill([&](std::size_t at) { return load<std::uint16_t>(row + 2 * at) >> 8; });
    if (layout_.bits < 8) return fill([&](std::size_t at) { return packed_value(row, at, layout_.bits); });
    fill([&](std::size_t at) {
      const int value = packed_value(row, 3 * at, 4) << 8 | packed_value(row, 3 * at + 1, 4) << 4 |
                        packed_value(row, 3 * at + 2, 4);
      has_clipped_ |= value > 255;
      return std::min(value, 255);
    });
  }

  void convert(std::size_t columns, std::uint8_t* rgb) const {
    if (conversion_ == Conversion::palette)
      return apply_palette({channels_[0].data(), columns}, palette_, rgb);
    const std::uint8_t* fourth = channels_.back().data();
    const auto fill = [&](const auto& converted) {
      for (std::size_t channel = 0; channel < 3; ++channel) {
        const std::uint8_t* samples = channels_[channel].data();
        for (std::size_t x = 0; x < columns; ++x) rgb[3 * x + channel] = converted(samples[x], fourth[x]);
      }
    };
    if (conversion_ == Conversion::rgb) return fill([](int value, int /*unused*/) { return value; });
    if (conversion_ == Conversion::premultiplied_rgb)
      return fill([](int value, int alpha) { return alpha == 0 ? 0 : std::min(value * 255 / alpha, 255); });
    fill([](int ink, int black) {
      const int covered = ink * (255 - black) + 128;
      return 255 - black - (((covered >> 8) + covered) >> 8);
    });
  }

  const TiffDecoder& decoder_;
  const TiffLayout& layout_;
  Alpha alpha_;
  Conversion conversion_;
  Palette palette_;
  std::size_t row_bytes_;
  std::vector<Bytes> planes_;
  std::vector<std::vector<std::uint8_t>> channels_;
  bool has_clipped_ = false;
};

}  // namespace

bool pillow_converts_samples(const TiffLayout& layout) {
  // Further planes that hold nothing in particular are left unread.
  const bool has_idle_planes = layout.is_planar && std::ranges::all_of(layout.extra_samples, [](int kind) {
                                 return kind == EXTRASAMPLE_UNSPECIFIED;
                               });
  const int samples = layout.samples - (has_idle_planes ? static_cast<int>(layout.extra_samples.size()) : 0);
  // The signed samples of a grey picture count as if they were unsigned.
  const bool is_signed_gray =
      layout.sample_format == SAMPLEFORMAT_INT && layout.photometric == PHOTOMETRIC_MINISBLACK;
  return (layout.sample_format == SAMPLEFORMAT_UINT || is_signed_gray) && layout.bits != 0 &&
         std::ranges::any_of(kSampleModes, [&](const SampleMode& mode) {
           return mode.photometric == layout.photometric && std::ranges::count(mode.bits, layout.bits) != 0 &&
                  samples >= mode.min_samples && samples <= mode.max_samples;
         });
}

bool pillow_reads_alpha(const TiffLayout& layout) {
  if (!pillow_converts_samples(layout) || layout.extra_samples.empty()) return false;
  const int kind = layout.extra_samples.front();
  if (layout.photometric == PHOTOMETRIC_RGB) return layout.samples > 3 && kind != EXTRASAMPLE_UNSPECIFIED;
  return layout.samples == 2 && kind == EXTRASAMPLE_UNASSALPHA;
}

Bytes read_tiff_samples(const TiffDecoder& decoder, Warnings& warnings, Alpha alpha) {
  const TiffLayout& layout = decoder.layout();
  SampleReader reader(decoder, alpha);
  Bytes pixels(3 * layout.width * layout.height);
  for (std::size_t top = 0; top < layout.height; top += layout.block_height) {
    for (std::size_t left = 0; left < layout.width; left += layout.block_width)
      reader.read_block(left, top, pixels.data());
  }
  if (reader.has_clipped())
    hint(warnings, "its 12-bit samples above 255 are white, as in Pillow, which does not scale them");
  return pixels;
}

}  // namespace tensorprep
