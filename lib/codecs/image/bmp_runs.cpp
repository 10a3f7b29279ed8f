#include "lib/codecs/image/bmp_runs.hpp"

#include <utility>

#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/palette.hpp"

namespace tensorprep {
namespace {

/// After a count of 0 comes one of these, or else the count of a run of literal pixels.
enum Escape { kEndOfRow, kEndOfBitmap, kDelta };

class RunDecoder {
 public:
  /// The loaders differ on a run that does not fit its row. Pillow clips it. OpenCV begins the next row if
  /// this one is full, and otherwise gives up.
  RunDecoder(std::string_view stream, Size size, int bits, Loader rules)
      : rest_(stream),
        width_(size.width),
        height_(size.height),
        bits_(bits),
        rules_(rules),
        indices_(width_ * height_) {}

  /// Returns false if the stream breaks the rules.
  bool decode() {
    while (y_ * width_ + x_ < indices_.size()) {
      const std::uint8_t* pair = take(2);
      if (pair[0] != 0) {
        if (!write(pair[0], pair + 1, 8 / bits_)) return false;
      } else if (pair[1] == kEndOfRow) {
        is_misread_by_pillow_ |= x_ == 0;
        x_ = 0;
        ++y_;
      } else if (pair[1] == kEndOfBitmap) {
        return !has_clipped_;
      } else if (pair[1] == kDelta) {
        const std::uint8_t* delta = take(2);
        const bool moves_down = rules_ == Loader::pillow || bits_ == 8;  // OpenCV forgets it for 4 bits.
        x_ += delta[0];
        y_ += (moves_down ? delta[1] : 0) + (x_ > width_ ? x_ / width_ : 0);
        if (x_ > width_) x_ %= width_;
      } else {
        is_misread_by_pillow_ |= (bits_ == 4 && pair[1] % 2 != 0) || x_ + pair[1] > width_;
        if (!write(pair[1], take((pair[1] * bits_ + 15) / 16 * std::size_t{2}), pair[1])) return false;
      }
    }
    return true;
  }

  /// Pillow loses an empty row and the last of an odd number of literal 4-bit pixels, and lets literal pixels
  /// spill into the next row.
  [[nodiscard]] bool is_misread_by_pillow() const { return is_misread_by_pillow_; }

  std::vector<std::uint8_t> indices() && { return std::move(indices_); }

 private:
  const std::uint8_t* take(std::size_t bytes) {
    require(bytes <= rest_.size(), "the BMP stream ends early: the file is truncated");
    return reinterpret_cast<const std::uint8_t*>(std::exchange(rest_, rest_.substr(bytes)).data());
  }

  /// Repeats the first `period` values of `pattern`.
  bool write(std::size_t count, const std::uint8_t* pattern, std::size_t period) {
    if (rules_ == Loader::opencv && x_ == width_) {
      x_ = 0;
      ++y_;
    }
    const std::size_t fitting = std::min(count, width_ - x_);
    has_clipped_ |= fitting < count;
    for (std::size_t index = 0; index < fitting; ++index)
      indices_[y_ * width_ + x_++] = packed_value(pattern, index % period, bits_);
    return rules_ == Loader::pillow || fitting == count;
  }

  std::string_view rest_;
  std::size_t width_;
  std::size_t height_;
  int bits_;
  Loader rules_;
  std::vector<std::uint8_t> indices_;
  std::size_t x_ = 0;
  std::size_t y_ = 0;
  bool has_clipped_ = false;
  bool is_misread_by_pillow_ = false;
};

}  // namespace

std::vector<std::uint8_t> decode_bmp_runs(std::string_view stream, Size size, int bits,
                                          const ImageReading& reading, Warnings& warnings) {
  for (const Loader rules :
       {reading.loader, reading.loader == Loader::pillow ? Loader::opencv : Loader::pillow}) {
    RunDecoder decoder(stream, size, bits, rules);
    if (!decoder.decode()) continue;
    if (decoder.is_misread_by_pillow())
      warn_unlike_pillow("a run-length BMP with empty rows, or odd or overlong runs of literal pixels",
                         reading, warnings);
    return std::move(decoder).indices();
  }
  fail("the BMP stream is damaged: its runs do not fit its rows");
}

}  // namespace tensorprep
