#include <climits>
#include <iostream>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

#include "lib/modules/interface.hpp"

namespace {

/// OpenCV prints its own account of a damaged file to `std::cerr`, which the program does not use.
bool silence() {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  std::cerr.rdbuf(nullptr);
  return true;
}

}  // namespace

bool tensorprep_decode_image(const std::uint8_t* file, std::size_t bytes, const TensorprepImageSink* sink) {
  [[maybe_unused]] static const bool silent = silence();
  if (bytes > INT_MAX) return false;
  try {
    const cv::Mat image =
        cv::imdecode({file, static_cast<int>(bytes)}, cv::IMREAD_COLOR | cv::IMREAD_IGNORE_ORIENTATION);
    if (image.empty() || image.type() != CV_8UC3 || !image.isContinuous()) return false;
    sink->pixels(sink->context, image.data, image.cols, image.rows);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}
