#include "lib/io/image/codecs.hpp"
#include "lib/io/image/jpeg_decoder.hpp"
#include "lib/io/image/tiff_tags.hpp"

namespace tensorprep {
namespace {

/// One sequential Huffman scan of grey, or of YCbCr as 4:4:4, 4:2:2 or 4:2:0.
bool suits_gpu(const jpeg_decompress_struct& state) {
  constexpr std::size_t kMostScanBytes = 1 << 28;  // Its bits are counted in 32.
  constexpr std::size_t kMostPixels = 1 << 28;
  constexpr unsigned kLeastWidth = 5;  // Below this libjpeg upsamples by another rule.
  if (state.progressive_mode != 0 || state.arith_code != 0 || state.data_precision != 8 || state.Ss != 0 ||
      state.Se != DCTSIZE2 - 1 || state.Ah != 0 || state.Al != 0 ||
      state.comps_in_scan != state.num_components || state.src->bytes_in_buffer > kMostScanBytes ||
      state.image_width < kLeastWidth || std::size_t{state.image_width} * state.image_height > kMostPixels)
    return false;
  if (state.num_components == 1) return true;
  const jpeg_component_info* parts = state.comp_info;
  const auto is_plain_chroma = [&](int index) {
    return state.cur_comp_info[index] == &parts[index] && parts[index].h_samp_factor == 1 &&
           parts[index].v_samp_factor == 1 && parts[index].dc_tbl_no == parts[1].dc_tbl_no &&
           parts[index].ac_tbl_no == parts[1].ac_tbl_no;
  };
  return state.jpeg_color_space == JCS_YCbCr && state.cur_comp_info[0] == parts &&
         parts[0].h_samp_factor <= 2 && parts[0].v_samp_factor <= parts[0].h_samp_factor &&
         is_plain_chroma(1) && is_plain_chroma(2);
}

/// Samples are inverted, as Adobe writes them. The two loaders round differently.
Bytes cmyk_to_rgb(const Bytes& cmyk, Loader loader) {
  Bytes rgb(cmyk.size() / 4 * 3);
  std::uint8_t* out = rgb.data();
  for (const std::uint8_t* pixel = cmyk.data(); pixel != cmyk.data() + cmyk.size(); pixel += 4) {
    for (int channel = 0; channel < 3; ++channel) {
      const int ink = (255 - pixel[channel]) * pixel[3];
      *out++ = pixel[3] - (loader == Loader::opencv ? ink >> 8 : (((ink + 128) >> 8) + ink + 128) >> 8);
    }
  }
  return rgb;
}

ImageHeader read_header(const Bytes& file, const ImageReading& reading) {
  JpegDecoder decoder;
  const jpeg_decompress_struct& state = decoder.read_header(file);
  const int components = state.num_components;
  require(components == 1 || components == 3 || components == 4, "a JPEG of {} components is not supported",
          components);
  ImageHeader header{.stored = checked_size(state.image_width, state.image_height, reading),
                     .format = components == 1 ? PixelFormat::gray : PixelFormat::rgb,
                     .is_jpeg = true,
                     .is_common_jpeg = !decoder.has_warned() && suits_gpu(state)};
  for (const auto* marker = state.marker_list; reading.apply_exif && marker != nullptr;
       marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (!data.starts_with("Exif")) continue;
    header.orientation = exif_orientation(data);
    break;
  }
  return header;
}

Bytes decode(const Bytes& file, const ImageHeader& /*header*/, const ImageReading& reading,
             Warnings& warnings) {
  JpegDecoder decoder;
  const bool is_cmyk = decoder.read_header(file).num_components == 4;
  const Bytes pixels = decoder.read_pixels(warnings);
  return is_cmyk ? cmyk_to_rgb(pixels, reading.loader) : pixels;
}

}  // namespace

const Codec kJpegCodec{read_header, decode};

}  // namespace tensorprep
