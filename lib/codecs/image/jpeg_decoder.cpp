#include "lib/codecs/image/jpeg_decoder.hpp"

#include <jerror.h>

#include <algorithm>

#include "lib/codecs/image/image_file.hpp"
#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

constexpr const char* kTruncated = "the JPEG stream ends early: the file is truncated";

/// Returns how many stray bytes could be harmless padding. Some cameras pad every restart interval with one
/// bits, and so add a whole 0xff and its stuffed zero where the interval already ends on a byte boundary.
std::size_t possible_padding_bytes(std::string_view file) {
  constexpr std::string_view kOnesBeforeMarker("\xff\0\xff", 3);
  std::size_t bytes = 0;
  for (std::size_t at = file.find(kOnesBeforeMarker); at != std::string_view::npos && at + 3 < file.size();
       at = file.find(kOnesBeforeMarker, at + 2))
    bytes += file[at + 3] != 0 ? 2 : 0;
  return bytes;
}

}  // namespace

JpegDecoder::JpegDecoder() {
  state_.err = jpeg_std_error(&errors_);
  state_.client_data = this;
  errors_.error_exit = stop;
  errors_.emit_message = on_message;
  progress_.progress_monitor = limit_scans;
}

/// Runs `steps`, and turns libjpeg's errors into exceptions. An error leaves `steps` by `longjmp`, which
/// skips destructors, so `steps` must own nothing.
template <class Steps>
void JpegDecoder::guarded(const Steps& steps) {
  if (setjmp(return_point_) == 0) return steps();
  require<TruncatedFile>(!lacks_end_marker_, kTruncated);
  fail("the JPEG stream cannot be decoded: {}", message_.data());
}

const jpeg_decompress_struct& JpegDecoder::read_header(std::string_view file) {
  file_ = file;
  guarded([&] {
    jpeg_create_decompress(&state_);
    state_.progress = &progress_;
    jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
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
  bool is_complete = false;
  guarded([&] {
    jpeg_start_decompress(&state_);
    while (state_.output_scanline < state_.output_height) {
      jpeg_read_scanlines(&state_, &rows[state_.output_scanline],
                          state_.output_height - state_.output_scanline);
    }
    is_complete = has_every_coefficient();
    jpeg_finish_decompress(&state_);
  });
  if (lacks_end_marker_) {
    require(is_complete, kTruncated);
    warn(warnings, "the JPEG stream lacks its end marker, though its data reaches the last block");
  } else if (is_otherwise_irregular_ ||
             (stray_scan_bytes_ != 0 && stray_scan_bytes_ > possible_padding_bytes(file_))) {
    warn(warnings, "the JPEG stream is irregular: {}", message_.data());
  }
  return pixels;
}

/// Whether a file without an end-of-image marker is known to be complete. A Huffman scan that is cut short
/// stops the decoder, but a file may also end between two scans. An arithmetic decoder is meant to run past
/// its data, so it cannot show whether any is missing.
bool JpegDecoder::has_every_coefficient() const {
  if (state_.arith_code != 0) return false;
  for (int component = 0; component < state_.num_components; ++component) {
    // libjpeg sets the quantisation table in a component's first scan.
    if (state_.comp_info[component].quant_table == nullptr) return false;
    for (int index = 0; state_.progressive_mode != 0 && index < DCTSIZE2; ++index) {
      if (state_.coef_bits[component][index] != 0) return false;
    }
  }
  return true;
}

void JpegDecoder::stop(j_common_ptr state) {
  state->err->format_message(state, self(state).message_.data());
  std::longjmp(self(state).return_point_, 1);
}

/// After damage, libjpeg only warns and goes on with made-up pixels. So every warning is treated as an error,
/// except those that leave the pixels intact.
void JpegDecoder::on_message(j_common_ptr state, int level) {
  if (level >= 0) return;
  constexpr std::array kHarmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM, JWRN_NOT_SEQUENTIAL,
                                 JWRN_JPEG_EOF};
  // At the end of the file libjpeg supplies an end marker, and warns again if a block then lacks bits.
  if (state->err->msg_code == JWRN_JPEG_EOF) self(state).lacks_end_marker_ = true;
  if (std::find(kHarmless.begin(), kHarmless.end(), state->err->msg_code) == kHarmless.end()) stop(state);
  // For stray bytes, the details are their number and the marker after them.
  const int* details = state->err->msg_parm.i;
  if (state->err->msg_code == JWRN_EXTRANEOUS_DATA && details[1] >= JPEG_RST0 && details[1] <= JPEG_EOI) {
    self(state).stray_scan_bytes_ += details[0];
  } else {
    self(state).is_otherwise_irregular_ = true;
  }
  state->err->format_message(state, self(state).message_.data());
}

void JpegDecoder::limit_scans(j_common_ptr state) {
  JpegDecoder& decoder = self(state);
  if (decoder.state_.input_scan_number <= kMaxJpegScans) return;
  std::snprintf(decoder.message_.data(), decoder.message_.size(), "it has more than %d scans", kMaxJpegScans);
  std::longjmp(decoder.return_point_, 1);
}

}  // namespace tensorprep
