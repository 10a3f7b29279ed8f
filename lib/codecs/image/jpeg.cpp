#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/exif.hpp"
#include "lib/codecs/image/jpeg_decoder.hpp"

namespace tensorprep {
namespace {

/// Whether the first scan of a sequential file has all coefficients of all components, in the frame's order,
/// with one pair of Huffman tables for chroma.
bool has_one_plain_scan(const jpeg_decompress_struct& state) {
  if (state.Ss != 0 || state.Se != DCTSIZE2 - 1 || state.Ah != 0 || state.Al != 0 ||
      state.comps_in_scan != state.num_components)
    return false;
  const jpeg_component_info* components = state.comp_info;
  for (int index = 0; index < state.num_components; ++index) {
    if (state.cur_comp_info[index] != &components[index]) return false;
  }
  return state.num_components == 1 || (components[1].dc_tbl_no == components[2].dc_tbl_no &&
                                       components[1].ac_tbl_no == components[2].ac_tbl_no);
}

/// Whether the file is of the kind that kernels/jpeg decodes: grey, or YCbCr as 4:4:4, 4:2:2 or 4:2:0, in
/// progressive Huffman scans or one sequential one.
bool suits_own_decoders(const jpeg_decompress_struct& state) {
  constexpr std::size_t kMaxScanBytes = 1 << 28;  // Bit positions must fit in 32 bits.
  constexpr std::size_t kMaxPixels = 1 << 28;
  constexpr unsigned kMinWidth = 5;  // Below this, libjpeg upsamples chroma by another rule.
  if (state.arith_code != 0 || state.data_precision != 8 || state.src->bytes_in_buffer > kMaxScanBytes ||
      state.image_width < kMinWidth || std::size_t{state.image_width} * state.image_height > kMaxPixels ||
      (state.progressive_mode == 0 && !has_one_plain_scan(state)))
    return false;
  if (state.num_components == 1) return true;
  const jpeg_component_info* components = state.comp_info;
  const auto is_plain_chroma = [&](int index) {
    return components[index].h_samp_factor == 1 && components[index].v_samp_factor == 1;
  };
  return state.jpeg_color_space == JCS_YCbCr && components[0].h_samp_factor <= 2 &&
         components[0].v_samp_factor <= components[0].h_samp_factor && is_plain_chroma(1) &&
         is_plain_chroma(2);
}

/// The CMYK samples are inverted, as Adobe writes them. OpenCV and Pillow round the result differently.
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

/// Pillow joins the Exif segments into one structure, and OpenCV reads each as a structure of its own.
int orientation_of(const jpeg_decompress_struct& state, Loader loader) {
  constexpr std::string_view kXmpPrefix("http://ns.adobe.com/xap/1.0/\0", 29);
  std::vector<std::string_view> segments;
  std::string_view xmp;
  for (const auto* marker = state.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifPrefix)) segments.push_back(data.substr(kExifPrefix.size()));
    if (data.starts_with(kXmpPrefix)) xmp = data;
  }
  if (loader == Loader::opencv) return opencv_orientation(segments);
  std::string joined;
  for (const std::string_view segment : segments) joined.append(segment);
  return pillow_orientation(joined, xmp);
}

/// Where a JPEG begins in `text`, at or after `from`.
std::size_t find_start_of_image(std::string_view text, std::size_t from) {
  constexpr std::string_view kStart = "\xff\xd8\xff";
  // A coarse quantisation table may have those three bytes, but then has no marker after them.
  const auto is_first_marker = [](int marker) {
    return (marker & 0xf0) == JPEG_APP0 || marker == JPEG_COM || marker == 0xdb || marker == 0xc4;
  };
  std::size_t at = text.find(kStart, from);
  while (at < text.size() - kStart.size() && !is_first_marker(load<std::uint8_t>(&text[at + kStart.size()])))
    at = text.find(kStart, at + 1);
  return at < text.size() - kStart.size() ? at : std::string_view::npos;
}

/// Whether the JPEG at `start` belongs to the application segment that ends at `end`. Otherwise that segment
/// was cut short, and its length leads into the next picture.
bool is_thumbnail(std::string_view text, std::size_t start, std::size_t end) {
  // A picture's own header is full of markers, so among its first bytes one at `end` proves nothing. A large
  // thumbnail goes on in the next segment.
  constexpr std::size_t kHeaderBytes = 1024;
  return text.size() > end && text[end] == '\xff' && start < end &&
         (end - start > kHeaderBytes ||
          text.substr(start, end - start).find("\xff\xd9") != std::string_view::npos);
}

/// Returns the number of bytes up to and including the end-of-image marker. A picture that has lost its end
/// ends where the next one begins, or else with the stream.
std::size_t stream_length(const Lookahead& stream) {
  constexpr int kStartOfImage = JPEG_EOI - 1;
  for (std::size_t at = 2;;) {
    std::string_view text = stream(at + 2);
    if (text.size() < at + 2) return at + 2;
    if (text[at] != '\xff') {
      at = std::min(text.find('\xff', at), text.size());
      continue;
    }
    const int marker = load<std::uint8_t>(&text[at + 1]);
    if (marker == JPEG_EOI) return at + 2;
    if (marker == kStartOfImage) return at;
    // Stuffed bytes, fill bytes and restart markers have no length field.
    if (marker < 0xc0 || marker == 0xff || (marker >= JPEG_RST0 && marker <= JPEG_EOI)) {
      ++at;
      continue;
    }
    text = stream(at + 4);
    if (text.size() < at + 4) return at + 4;
    const std::size_t end = at + 2 + __builtin_bswap16(load<std::uint16_t>(&text[at + 2]));
    // At least three more bytes follow any segment, so this waits for nothing past the picture.
    text = stream(end + 3).substr(0, end + 3);
    const std::size_t next = find_start_of_image(text, at + 2);
    if (next != std::string_view::npos &&
        (marker < JPEG_APP0 || next < at + 4 || !is_thumbnail(text, next, end)))
      return next;
    at = end;
  }
}

/// An interrupted download can leave the rest of its file as zeros, which are valid Huffman codes and would
/// decode to made-up blocks. Removing them lets libjpeg notice that data is missing.
std::string_view without_trailing_zeros(std::string_view file) {
  const std::size_t last = file.find_last_not_of('\0');
  // A zero after 0xff is byte stuffing, so it is kept.
  return file.substr(0, last + (file[last] == '\xff' ? 2 : 1));
}

/// A file of several scans has all of its coefficients in memory before the first pixel comes out. Both
/// libjpeg and our decoder pad them to whole MCUs.
std::uint64_t coefficient_bytes(const jpeg_decompress_struct& state) {
  if (state.progressive_mode == 0 && state.comps_in_scan == state.num_components) return 0;
  std::uint64_t blocks = 0;
  for (const jpeg_component_info& component : std::span(state.comp_info, state.num_components))
    blocks += round_up<std::uint64_t>(component.width_in_blocks, component.h_samp_factor) *
              round_up<std::uint64_t>(component.height_in_blocks, component.v_samp_factor);
  return blocks * sizeof(JBLOCK);
}

ImageHeader read_header(const Bytes& file, const ImageReading& reading) {
  JpegDecoder decoder;
  const jpeg_decompress_struct& state = decoder.read_header(without_trailing_zeros(file.text()));
  const int components = state.num_components;
  require(components == 1 || components == 3 || components == 4, "a JPEG of {} components is not supported",
          components);
  ImageHeader header{.stored = checked_size(state.image_width, state.image_height, reading),
                     .format = components == 1 ? PixelFormat::gray : PixelFormat::rgb,
                     .is_jpeg = true,
                     .is_common_jpeg = !decoder.has_warned() && suits_own_decoders(state)};
  header.working_bytes = coefficient_bytes(state) + (components == 4 ? 4 * header.pixel_count() : 0);
  if (reading.apply_exif) header.orientation = orientation_of(state, reading.loader);
  return header;
}

Bytes decode_stream(std::string_view stream, Loader loader, Warnings& warnings) {
  JpegDecoder decoder;
  const bool is_cmyk = decoder.read_header(stream).num_components == 4;
  const Bytes pixels = decoder.read_pixels(warnings);
  return is_cmyk ? cmyk_to_rgb(pixels, loader) : pixels;
}

/// Whether the trailing zeros could belong to the scan. Any scan can end in a zero byte or two. A longer run
/// is likely only if the all-zero AC code means end of block, so that flat blocks are coded as zeros.
bool zeros_may_be_scan_data(std::string_view stream, std::size_t zeros) {
  constexpr int kEndOfBlock = 0;
  if (zeros <= 2) return zeros != 0;
  JpegDecoder decoder;
  const JHUFF_TBL* luma_ac_table = decoder.read_header(stream).ac_huff_tbl_ptrs[0];
  return luma_ac_table != nullptr && luma_ac_table->huffval[0] == kEndOfBlock;
}

/// Whether `pixels`, decoded from a `file` that ends in a zero byte, depend on that byte. libjpeg does not
/// say how many bits it consumed, so the last bit is changed and the file is decoded again.
bool depends_on_last_bit(std::string file, Loader loader, const Bytes& pixels) {
  file.back() = 1;
  Warnings unused;
  try {
    return decode_stream(file, loader, unused).text() != pixels.text();
  } catch (const Error&) {
    return true;
  }
}

Bytes decode(const Bytes& file, const ImageHeader& /*header*/, const ImageReading& reading,
             Warnings& warnings) {
  const std::string_view stream = without_trailing_zeros(file.text());
  try {
    return decode_stream(stream, reading.loader, warnings);
  } catch (const Error&) {
    if (!zeros_may_be_scan_data(stream, file.size() - stream.size())) throw;
    // Zeros that belong to the scan end with its last block, whereas zeros that replace lost data end
    // anywhere.
    Warnings retry_warnings;
    Bytes pixels = decode_stream(file.text(), reading.loader, retry_warnings);
    if (!depends_on_last_bit(std::string(file.text()), reading.loader, pixels)) throw;
    warnings.insert(warnings.end(), retry_warnings.begin(), retry_warnings.end());
    return pixels;
  }
}

}  // namespace

const Codec kJpegCodec{header_from_start<read_header>, decode, length_as_stream<stream_length>,
                       stream_length};

}  // namespace tensorprep
