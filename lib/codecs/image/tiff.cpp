// A TIFF's first page. OpenCV has libtiff convert it to RGBA, and Pillow converts most kinds itself. Where
// only one of the two reads a kind of file, its pixels serve both.

#include <algorithm>
#include <utility>

#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/exif.hpp"
#include "lib/codecs/image/tiff_samples.hpp"
#include "lib/codecs/image/tiff_tags.hpp"

namespace tensorprep {
namespace {

constexpr int kMaxSamples = 6;
constexpr int kMaxOpenCvSamples = 4;

using LibtiffMessage = std::array<char, 1024>;

/// libtiff's conversion to RGBA, which leaves the picture as it is stored.
class RgbaReader {
 public:
  explicit RgbaReader(const TiffDecoder& decoder) : decoder_(decoder) {
    is_open_ = LIBTIFF(TIFFRGBAImageOK)(decoder.handle(), refusal_.data()) != 0 &&
               LIBTIFF(TIFFRGBAImageBegin)(&image_, decoder.handle(), 1, refusal_.data()) != 0;
    image_.orientation = image_.req_orientation = ORIENTATION_TOPLEFT;
  }
  ~RgbaReader() {
    if (is_open_) LIBTIFF(TIFFRGBAImageEnd)(&image_);
  }
  RgbaReader(const RgbaReader&) = delete;
  RgbaReader& operator=(const RgbaReader&) = delete;

  [[nodiscard]] bool can_read() const { return is_open_; }

  /// With `mirrors_tiles`, the tiles of each row change places, left for right. That is what OpenCV comes to:
  /// it mirrors each tile where it lies, and not the whole picture.
  Bytes read(bool mirrors_tiles) {
    const TiffLayout& layout = decoder_.layout();
    Bytes pixels(3 * layout.width * layout.height);
    const Bytes band(4 * layout.width * std::min(layout.block_height, layout.height));
    const std::span<std::uint32_t> rgba = band.as<std::uint32_t>();
    std::uint8_t* out = pixels.data();
    for (std::size_t top = 0; top < layout.height; top += layout.block_height) {
      const std::size_t rows = std::min(layout.block_height, layout.height - top);
      image_.row_offset = static_cast<int>(top);
      decoder_.check(LIBTIFF(TIFFRGBAImageGet)(&image_, rgba.data(), layout.width, rows) != 0);
      for (std::size_t y = 0; y < rows; ++y) {
        const std::span<std::uint32_t> row = rgba.subspan(y * layout.width, layout.width);
        for (std::size_t left = 0; mirrors_tiles && left < row.size(); left += layout.block_width)
          std::ranges::reverse(row.subspan(left, std::min(layout.block_width, row.size() - left)));
        if (mirrors_tiles) std::ranges::reverse(row);
        for (const std::uint32_t& pixel : row)
          out = std::copy_n(reinterpret_cast<const std::uint8_t*>(&pixel), 3, out);
      }
    }
    return pixels;
  }

 private:
  const TiffDecoder& decoder_;
  TIFFRGBAImage image_{};
  LibtiffMessage refusal_{};
  bool is_open_ = false;
};

std::string colour_space_name(int photometric) {
  constexpr std::array kNames{"grey",  "grey", "RGB", "palette", "mask",   "CMYK",
                              "YCbCr", "",     "Lab", "ICC Lab", "ITU Lab"};
  if (photometric < std::ssize(kNames)) return kNames[photometric];
  return photometric == PHOTOMETRIC_CFA ? "camera raw" : fmt::format("photometric {}", photometric);
}

void refuse_unread_features(const TiffLayout& layout) {
  require(layout.samples <= kMaxSamples,
          "it is a TIFF of {} bands; at most {} are read, of which the first are its colours", layout.samples,
          kMaxSamples);
  const bool is_float = layout.sample_format == SAMPLEFORMAT_IEEEFP;
  require(layout.bits <= 16 && !is_float,
          "it is a TIFF of {}-bit samples{}; whole numbers of at most 16 bits are read", layout.bits,
          is_float ? " in floating point" : "");
  require(LIBTIFF(TIFFIsCODECConfigured)(layout.compression) != 0,
          "it is a TIFF of compression {}, which this libtiff cannot decode", layout.compression);
}

/// Pillow reads uncompressed files without libtiff, and takes each plane for plain bytes, and YCbCr for RGB.
bool is_misread_by_pillow(const TiffLayout& layout) {
  if (layout.compression != COMPRESSION_NONE) return false;
  if (layout.photometric == PHOTOMETRIC_YCBCR) return layout.samples > 1;
  const bool is_bilevel = layout.bits == 1 && layout.photometric == PHOTOMETRIC_MINISBLACK;
  return layout.is_planar &&
         ((layout.bits != 8 && !is_bilevel) || layout.photometric == PHOTOMETRIC_MINISWHITE ||
          layout.fill_order != FILLORDER_MSB2LSB);
}

/// Where a tile overhangs the picture, libtiff before 4.7.2 skips the rest of each of its rows as if a grey
/// pixel took one byte. OpenCV's wheels hold such a version.
bool is_garbled_by_libtiff(const TiffLayout& layout) {
  return layout.is_tiled && layout.width % layout.block_width != 0 &&
         layout.photometric <= PHOTOMETRIC_MINISBLACK && layout.bits * layout.samples > 8 &&
         (!layout.is_planar || layout.samples == 1);
}

void warn_where_pillow_differs(const TiffLayout& layout, const ImageReading& reading, Warnings& warnings) {
  if (layout.bits == 16 && layout.samples == 1 && layout.photometric <= PHOTOMETRIC_MINISBLACK) {
    warn_of_deep_gray(reading, warnings);
  } else if (layout.photometric == PHOTOMETRIC_CIELAB && layout.bits == 8) {
    warn_unlike_pillow("a Lab TIFF, which it converts by a colour profile", reading, warnings);
  } else if (is_misread_by_pillow(layout)) {
    warn_unlike_pillow("an uncompressed TIFF of planes or of YCbCr, which it misreads", reading, warnings);
  }
}

/// Both loaders pass over these too, so the run may well be right.
void hint_of_unread_parts(const TiffLayout& layout, Warnings& warnings) {
  const auto bands = layout.samples - std::ranges::count_if(layout.extra_samples, [](int kind) {
                       return kind != EXTRASAMPLE_UNSPECIFIED;
                     });
  const bool has_one_colour =
      layout.photometric <= PHOTOMETRIC_MINISBLACK || layout.photometric == PHOTOMETRIC_PALETTE;
  const int colours = has_one_colour ? 1 : 3 + static_cast<int>(layout.photometric == PHOTOMETRIC_SEPARATED);
  if (bands > colours)
    hint(warnings, "it is a {} TIFF of {} bands, and only the first {} read",
         colour_space_name(layout.photometric), bands, colours == 1 ? "is" : fmt::format("{} are", colours));
  if (layout.is_reduced_copy)
    hint(warnings,
         "its first page, which is read, is a reduced copy of the picture, as in a camera's raw file");
}

/// Both loaders turn a TIFF upright, whatever they are asked.
int orientation_of(const FileView& file, Loader loader) {
  if (loader == Loader::opencv)
    return valid_orientation(static_cast<double>(tiff_number(file, TiffTag::orientation).value_or(1)));
  const std::vector<TiffEntry> entries = tiff_entries(file);
  const auto xmp = std::ranges::find(entries, TiffTag::xmp, &TiffEntry::tag);
  return pillow_orientation(entries, xmp == entries.end() ? "" : xmp->data);
}

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const auto width = tiff_number(file, TiffTag::width);
  const auto height = tiff_number(file, TiffTag::height);
  require(width && height, "the TIFF file is truncated or has no size");
  ImageHeader header{checked_size(*width, *height, reading), orientation_of(file, reading.loader)};
  // A strip, or a row of tiles, is held both as it is stored and as RGBA. Many files are a single strip.
  constexpr std::uint64_t kBandBytesPerPixel = 8 + 4;
  const std::int64_t band_rows = tiff_number(file, TiffTag::tile_length)
                                     .value_or(tiff_number(file, TiffTag::rows_per_strip).value_or(*height));
  header.working_bytes = kBandBytesPerPixel * *width * std::min(band_rows, *height);
  return header;
}

Bytes decode_page(const TiffDecoder& decoder, const ImageHeader& header, const ImageReading& reading,
                  Warnings& warnings) {
  const TiffLayout& layout = decoder.layout();
  const bool opencv_may_read = layout.samples <= kMaxOpenCvSamples;
  const bool suits_pillow = pillow_converts_samples(layout);
  if (suits_pillow && (reading.loader == Loader::pillow || !opencv_may_read))
    return read_tiff_samples(decoder, warnings);
  RgbaReader rgba(decoder);
  if (rgba.can_read() && opencv_may_read) {
    const bool has_tile_columns = layout.is_tiled && layout.block_width < layout.width;
    const bool mirrors_tiles =
        reading.loader == Loader::opencv && has_tile_columns && header.orientation % 4 >= 2;
    if (mirrors_tiles || is_garbled_by_libtiff(layout))
      hint(warnings,
           "OpenCV garbles the tiles of such a TIFF, and they may be garbled here too; save it upright and "
           "in strips");
    return rgba.read(mirrors_tiles);
  }
  require(suits_pillow, "it is a {} TIFF with {} bands of {} bits{}, which neither OpenCV nor Pillow reads",
          colour_space_name(layout.photometric), layout.samples, layout.bits,
          layout.sample_format == SAMPLEFORMAT_INT ? ", signed" : "");
  return read_tiff_samples(decoder, warnings);
}

/// libtiff's conversion is of no use here, since it multiplies the colours by their alpha.
Bytes decode_transparent_page(const TiffDecoder& decoder, const ImageReading& reading, Warnings& warnings) {
  const TiffLayout& layout = decoder.layout();
  require(pillow_reads_alpha(layout),
          "it is a {} TIFF with {} bands of {} bits, whose {}alpha Pillow does not read; save it as RGBA, or "
          "drop its alpha",
          colour_space_name(layout.photometric), layout.samples, layout.bits,
          layout.extra_samples.front() == EXTRASAMPLE_ASSOCALPHA ? "premultiplied " : "");
  if (layout.is_planar && layout.samples == 2 && layout.compression != COMPRESSION_NONE)
    warn_unlike_pillow("a TIFF of one plane and its alpha, which it takes for wholly transparent",
                       with_pillow(reading), warnings);
  return read_tiff_samples(decoder, warnings, reading.alpha);
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
  TiffDecoder decoder(file, reading);
  const TiffLayout& layout = decoder.layout();
  refuse_unread_features(layout);
  decoder.check(std::cmp_equal(layout.width, header.stored.width) &&
                std::cmp_equal(layout.height, header.stored.height));
  const bool is_composited =
      reading.alpha != Alpha::drop &&
      std::ranges::any_of(layout.extra_samples, [](int kind) { return kind != EXTRASAMPLE_UNSPECIFIED; });
  Bytes pixels = is_composited ? decode_transparent_page(decoder, reading, warnings)
                               : decode_page(decoder, header, reading, warnings);
  warn_where_pillow_differs(layout, is_composited ? with_pillow(reading) : reading, warnings);
  hint_of_unread_parts(layout, warnings);
  hint_of_further_frames(decoder.count_pages(), warnings);
  return pixels;
}

}  // namespace

const Codec kTiffCodec{read_header, decode};

}  // namespace tensorprep
