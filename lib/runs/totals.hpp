#pragma once

#include <map>

#include "lib/recipes/result.hpp"

namespace tensorprep {

/// Sums the reports of a run's samples.
class Totals {
 public:
  void add(const Result& result);

  /// For the summary, such as "12 of 20 points kept". It is empty for images.
  [[nodiscard]] std::string describe() const;

  /// Which decoder took how many JPEG files. It is empty unless the samples are images.
  [[nodiscard]] std::string describe_jpeg_routes() const;

 private:
  std::size_t clouds_ = 0;
  std::int64_t points_ = 0;
  std::int64_t kept_points_ = 0;
  std::size_t masks_ = 0;
  std::size_t drawn_objects_ = 0;
  std::size_t skipped_objects_ = 0;
  std::map<JpegRoute, std::size_t> images_;
};

}  // namespace tensorprep
