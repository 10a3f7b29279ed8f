#include <tiffio.h>

#include <array>
#include <climits>
#include <cstdio>
#include <iostream>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

#include "lib/modules/interface.hpp"

namespace {

thread_local bool pixels_are_damaged = false;

/// OpenCV lets libtiff go on after an error, and leaves the rest of the strip black. Errors about tags are
/// harmless.
void note_tiff_error(thandle_t /*file*/, const char* function, const char* /*format*/,
                     va_list /*arguments*/) {
  const std::string_view name = function == nullptr ? "" : function;
  for (const char* about_tags : {"Fetch", "Dir", "Field"}) {
    if (name.find(about_tags) != std::string_view::npos) return;
  }
  pixels_are_damaged = true;
}

/// What libjpeg says of damaged data reaches libtiff's users as a warning.
void note_tiff_warning(thandle_t /*file*/, const char* source, const char* format, va_list arguments) {
  if (source == nullptr || std::string_view(source) != "JPEGLib") return;
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  const std::string_view message = text.data();
  const bool only_stray_bytes = message.find("extraneous") != std::string_view::npos;
  pixels_are_damaged |=
      message.starts_with("Premature") || (message.starts_with("Corrupt") && !only_stray_bytes);
}

/// OpenCV prints its own account of a damaged file to `std::cerr`, which the program does not use.
bool take_over_errors() {
  TIFFSetErrorHandlerExt(note_tiff_error);
  TIFFSetWarningHandlerExt(note_tiff_warning);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  std::cerr.rdbuf(nullptr);
  return true;
}

}  // namespace

bool tensorprep_decode_image(const std::uint8_t* file, std::size_t bytes, const TensorprepImageSink* sink) {
  [[maybe_unused]] static const bool ready = take_over_errors();
  pixels_are_damaged = false;
  if (bytes > INT_MAX) return false;
  try {
    const cv::Mat image =
        cv::imdecode({file, static_cast<int>(bytes)}, cv::IMREAD_COLOR | cv::IMREAD_IGNORE_ORIENTATION);
    if (pixels_are_damaged || image.empty() || image.type() != CV_8UC3 || !image.isContinuous()) return false;
    sink->pixels(sink->context, image.data, image.cols, image.rows);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}
