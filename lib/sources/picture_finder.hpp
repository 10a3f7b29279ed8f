#pragma once

#include <optional>
#include <vector>

#include "lib/files/input_stream.hpp"

namespace tensorprep {

/// Finds the JPEG, PNG and PNM pictures that follow one another in a stream.
class PictureFinder {
 public:
  /// The next picture, or bytes that stand in the place of one.
  struct Found {
    std::size_t length =
        0;              ///< Of the picture that the stream now begins with. It may pass the stream's end.
    std::string fault;  ///< If this is not empty there is no picture, and the finder passes over the bytes.
  };

  PictureFinder(InputStream& stream, std::int64_t max_pixels) : stream_(stream), max_pixels_(max_pixels) {}

  /// Whether the stream is one of pictures, by its first bytes.
  bool recognises_start();

  /// None at the end. The caller takes or skips the picture before it asks again.
  std::optional<Found> next();

 private:
  bool begins_part_header();
  void skip_gap();
  void skip_part_header();
  std::uint64_t skip_to_picture();

  InputStream& stream_;
  std::int64_t max_pixels_;
  std::size_t refused_bytes_ = 0;        // They are passed over only after their fault has been reported.
  std::vector<std::uint64_t> declared_;  // The lengths of the latest JPEG's own parts.
};

}  // namespace tensorprep
