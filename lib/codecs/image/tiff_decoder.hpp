#pragma once

// libtiff, which is the decoder of both OpenCV and Pillow, on a file in memory.

#include <tiffio.h>

#include <string>

#include "lib/codecs/image/image_file.hpp"
#include "lib/files/module.hpp"

#define LIBTIFF(function) TENSORPREP_FROM_MODULE("tiff", "TIFF", function)

namespace tensorprep {

/// How the first page stores its pixels. The codes are TIFF's own.
struct TiffLayout {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t block_width = 0;  ///< Of a tile, or of a strip.
  std::size_t block_height = 0;
  bool is_tiled = false;
  bool is_planar = false;
  bool is_reduced_copy = false;
  int bits = 0;
  int samples = 0;
  int photometric = PHOTOMETRIC_MINISWHITE;
  int sample_format = SAMPLEFORMAT_UINT;
  int compression = COMPRESSION_NONE;
  int fill_order = FILLORDER_MSB2LSB;
  std::vector<int> extra_samples;
};

/// Errors and warnings go to this object alone, so other users of libtiff in the process are not disturbed.
class TiffDecoder {
 public:
  /// @throws Error if libtiff cannot open the file, or its tiles have more pixels than an image may.
  TiffDecoder(const Bytes& file, const ImageReading& reading);
  TiffDecoder(const TiffDecoder&) = delete;
  TiffDecoder& operator=(const TiffDecoder&) = delete;

  [[nodiscard]] TIFF* handle() const { return tiff_.get(); }
  [[nodiscard]] const TiffLayout& layout() const { return layout_; }

  /// libtiff goes on after some damage, and leaves the rest of a strip black. So its messages count as well
  /// as the result of the call. @throws Error
  void check(bool succeeded) const;

  /// Counts the pages, without those that are smaller copies or masks of another. Nothing can be decoded
  /// after it.
  std::size_t count_pages();

 private:
  static int on_error(TIFF* tiff, void* self, const char* source, const char* format, va_list arguments);
  static int on_warning(TIFF* tiff, void* self, const char* source, const char* format, va_list arguments);
  void open(std::int64_t max_allocation);
  void read_layout();

  Bytes file_;
  std::uint64_t position_ = 0;
  std::string first_fault_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, nullptr};
  TiffLayout layout_;
};

}  // namespace tensorprep
