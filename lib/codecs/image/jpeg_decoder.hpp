#pragma once

// Wraps libjpeg-turbo with its default, exact settings, as OpenCV and Pillow use it. It reads every JPEG
// header, and decodes the files that our own decoders (kernels/jpeg) do not.

#include <array>
#include <csetjmp>
#include <cstdio>

#include "lib/common/bytes.hpp"
#include "lib/common/warnings.hpp"

// jpeglib.h needs <cstdio> to be included first.
#include <jpeglib.h>

#ifndef LIBJPEG_TURBO_VERSION
#error "tensorprep needs libjpeg-turbo: other JPEG libraries give other pixels"
#endif

namespace tensorprep {

constexpr int kMaxJpegScans = 500;  ///< A small progressive file can otherwise take minutes.

class JpegDecoder {
 public:
  JpegDecoder();
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  /// Reads the markers up to the first scan's entropy-coded data. `file` must stay alive while it is decoded.
  const jpeg_decompress_struct& read_header(std::string_view file);

  /// Returns packed grey, RGB or CMYK pixels, according to the number of components.
  Bytes read_pixels(Warnings& warnings);

  [[nodiscard]] bool has_warned() const { return message_[0] != 0; }

 private:
  template <class Steps>
  void guarded(const Steps& steps);

  [[nodiscard]] bool has_every_coefficient() const;

  static JpegDecoder& self(j_common_ptr state) { return *static_cast<JpegDecoder*>(state->client_data); }
  [[noreturn]] static void stop(j_common_ptr state);
  static void on_message(j_common_ptr state, int level);
  static void limit_scans(j_common_ptr state);

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf return_point_{};
  std::string_view file_;
  bool lacks_end_marker_ = false;
  std::size_t stray_scan_bytes_ = 0;  // Unused bytes before restart markers and the end-of-image marker.
  bool is_otherwise_irregular_ = false;
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

}  // namespace tensorprep
