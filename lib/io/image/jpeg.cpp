// libjpeg-turbo with its default, exact settings: the decoder of both OpenCV and Pillow.

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

#include "lib/io/image/codecs.hpp"
#include "lib/io/image/tiff_tags.hpp"

// These need <cstdio> first, and each other in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace tensorprep {
namespace {

constexpr int kMostScans = 500;  // A small progressive file can otherwise take minutes.

class JpegDecoder {
 public:
  JpegDecoder() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = stop;
    errors_.emit_message = on_message;
    progress_.progress_monitor = count_scans;
  }
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  const jpeg_decompress_struct& read_header(const Bytes& file) {
    guarded([&] {
      jpeg_create_decompress(&state_);
      state_.progress = &progress_;
      jpeg_mem_src(&state_, file.data(), file.size());
      jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&state_, TRUE);
    });
    return state_;
  }

  /// Grey, RGB or CMYK, by the number of components.
  Bytes read_pixels(Warnings& warnings) {
    const std::size_t row_bytes = std::size_t{state_.image_width} * state_.num_components;
    Bytes pixels(row_bytes * state_.image_height);
    std::vector<JSAMPROW> rows(state_.image_height);
    for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = pixels.data() + y * row_bytes;
    guarded([&] {
      jpeg_start_decompress(&state_);
      while (state_.output_scanline < state_.output_height) {
        jpeg_read_scanlines(&state_, &rows[state_.output_scanline],
                            state_.output_height - state_.output_scanline);
      }
      jpeg_finish_decompress(&state_);
    });
    if (message_[0] != 0) warn(warnings, "the JPEG stream is irregular: {}", message_.data());
    return pixels;
  }

 private:
  /// libjpeg leaves `steps` by `longjmp`, so they must own nothing.
  template <class Steps>
  void guarded(const Steps& steps) {
    if (setjmp(return_point_) == 0) return steps();
    require(errors_.msg_code != JWRN_JPEG_EOF, "the JPEG stream ends early: the file is truncated");
    fail("the JPEG stream cannot be decoded: {}", message_.data());
  }

  static JpegDecoder& self(j_common_ptr state) { return *static_cast<JpegDecoder*>(state->client_data); }

  [[noreturn]] static void stop(j_common_ptr state) {
    state->err->format_message(state, self(state).message_.data());
    std::longjmp(self(state).return_point_, 1);
  }

  /// libjpeg goes on after damage by making up pixels. Only what leaves them intact is let through.
  static void on_message(j_common_ptr state, int level) {
    if (level >= 0) return;
    constexpr std::array kHarmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM,
                                   JWRN_NOT_SEQUENTIAL};
    if (std::find(kHarmless.begin(), kHarmless.end(), state->err->msg_code) == kHarmless.end()) stop(state);
    state->err->format_message(state, self(state).message_.data());
  }

  static void count_scans(j_common_ptr state) {
    JpegDecoder& decoder = self(state);
    if (decoder.state_.input_scan_number <= kMostScans) return;
    std::snprintf(decoder.message_.data(), decoder.message_.size(), "it has more than %d scans", kMostScans);
    std::longjmp(decoder.return_point_, 1);
  }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf return_point_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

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
  ImageHeader header{checked_size(state.image_width, state.image_height, reading), 1,
                     components == 1 ? PixelFormat::gray : PixelFormat::rgb};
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
