#include "lib/io/image/jpeg_decoder.hpp"

#include <jerror.h>

#include <algorithm>

#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

constexpr int kMostScans = 500;  // A small progressive file can otherwise take minutes.

}  // namespace

JpegDecoder::JpegDecoder() {
  state_.err = jpeg_std_error(&errors_);
  state_.client_data = this;
  errors_.error_exit = stop;
  errors_.emit_message = on_message;
  progress_.progress_monitor = count_scans;
}

/// libjpeg leaves `steps` by `longjmp`, so they must own nothing.
template <class Steps>
void JpegDecoder::guarded(const Steps& steps) {
  if (setjmp(return_point_) == 0) return steps();
  require(errors_.msg_code != JWRN_JPEG_EOF, "the JPEG stream ends early: the file is truncated");
  fail("the JPEG stream cannot be decoded: {}", message_.data());
}

const jpeg_decompress_struct& JpegDecoder::read_header(const Bytes& file) {
  guarded([&] {
    jpeg_create_decompress(&state_);
    state_.progress = &progress_;
    jpeg_mem_src(&state_, file.data(), file.size());
    jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&state_, TRUE);
  });
  return state_;
}

Bytes JpegDecoder::read_pixels(Warnings& warnings) {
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
  if (has_warned()) warn(warnings, "the JPEG stream is irregular: {}", message_.data());
  return pixels;
}

void JpegDecoder::stop(j_common_ptr state) {
  state->err->format_message(state, self(state).message_.data());
  std::longjmp(self(state).return_point_, 1);
}

/// libjpeg goes on after damage by making up pixels. Only what leaves them intact is let through.
void JpegDecoder::on_message(j_common_ptr state, int level) {
  if (level >= 0) return;
  constexpr std::array kHarmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM,
                                 JWRN_NOT_SEQUENTIAL};
  if (std::find(kHarmless.begin(), kHarmless.end(), state->err->msg_code) == kHarmless.end()) stop(state);
  state->err->format_message(state, self(state).message_.data());
}

void JpegDecoder::count_scans(j_common_ptr state) {
  JpegDecoder& decoder = self(state);
  if (decoder.state_.input_scan_number <= kMostScans) return;
  std::snprintf(decoder.message_.data(), decoder.message_.size(), "it has more than %d scans", kMostScans);
  std::longjmp(decoder.return_point_, 1);
}

}  // namespace tensorprep
