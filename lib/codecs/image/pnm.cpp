// PBM, PGM and PPM. stb_image reads 16-bit samples in the wrong byte order and ignores the maximum
// value, on which the loaders differ; what is left after the header is only to scale samples.

#include <cmath>

#include "lib/codecs/image/codecs.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr const char* kTruncated = "the PNM stream ends early: the file is truncated";

class PnmReader {
 public:
  explicit PnmReader(std::string_view file) : type_(file[1] - '0'), rest_(file.substr(2)) {
    width_ = number();
    height_ = number();
    max_ = is_bitmap() ? 1 : number();
    require<TruncatedFile>(!rest_.empty(), kTruncated);  // The last number might go on.
    require(max_ >= 1 && max_ <= 0xffff, "its PNM maximum of {} is not from 1 to 65535", max_);
  }

  [[nodiscard]] ImageHeader header(const ImageReading& reading) const {
    return {checked_size(width_, height_, reading), 1, type_ % 3 == 0 ? PixelFormat::rgb : PixelFormat::gray};
  }

  Bytes pixels(const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
    const bool gray = header.format == PixelFormat::gray;
    const std::size_t samples = width_ * height_ * (gray ? 1 : 3);
    const std::size_t row_bytes = (width_ + 7) / 8;
    require(rest_.size() > min_sample_bytes(), kTruncated);
    rest_.remove_prefix(1);
    if (gray && max_ > 255) warn_of_deep_gray(reading, warnings);
    const std::vector<std::uint8_t> levels = level_table(reading.loader, gray);
    const auto* raw = reinterpret_cast<const std::uint8_t*>(rest_.data());
    Bytes pixels = allocate_pixels(header);
    for (std::size_t at = 0; at < samples; ++at) {
      std::int64_t sample = 0;
      if (type_ <= 3) {
        sample = number(is_bitmap() ? 1 : kMaxDigits);
      } else if (type_ == 4) {
        sample = raw[at / width_ * row_bytes + at % width_ / 8] >> (7 - at % width_ % 8) & 1;
      } else {
        sample = max_ > 255 ? raw[2 * at] << 8 | raw[2 * at + 1] : raw[at];
      }
      require(sample <= max_, "a PNM sample of {} is above the file's maximum of {}", sample, max_);
      pixels.data()[at] = levels[sample];
    }
    return pixels;
  }

  /// Where the picture ends, in a stream whose start this has read.
  [[nodiscard]] std::size_t length(std::size_t start_bytes, const Lookahead& stream) const {
    std::size_t at = start_bytes - rest_.size();
    if (type_ > 3) return at + 1 + min_sample_bytes();
    // Text ends with its last sample. In a bitmap that is one digit, and otherwise it runs up to a non-digit.
    bool in_comment = false;
    bool in_number = false;
    for (std::size_t samples = min_sample_bytes(); samples != 0; ++at) {
      const std::string_view text = stream(at + 1);
      if (text.size() <= at) return samples == 1 && in_number ? at : at + 1;
      in_comment = in_comment ? text[at] != '\n' : text[at] == '#';
      const bool is_digit = !in_comment && text[at] >= '0' && text[at] <= '9';
      if (!in_comment && !is_digit && !is_blank(text[at])) break;
      if (is_bitmap() ? is_digit : in_number && !is_digit) --samples;
      in_number = is_digit && !is_bitmap();
    }
    return in_comment ? at - 1 : at;
  }

 private:
  static constexpr int kMaxDigits = 12;

  /// This is exact for the binary types. The size must have been checked.
  [[nodiscard]] std::size_t min_sample_bytes() const {
    if (type_ == 4) return (width_ + 7) / 8 * height_;
    return width_ * height_ * (type_ % 3 == 0 ? 3 : 1) * (type_ > 4 && max_ > 255 ? 2 : 1);
  }

  [[nodiscard]] bool is_bitmap() const { return type_ % 3 == 1; }

  std::int64_t number(int max_digits = kMaxDigits) {
    while (!rest_.empty() && (is_blank(rest_[0]) || rest_[0] == '#')) {
      take_until(rest_, rest_[0] == '#' ? '\n' : rest_[0]);
    }
    require<TruncatedFile>(!rest_.empty(), kTruncated);
    std::int64_t value = 0;
    int digits = 0;
    for (; digits < max_digits && !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9';
         ++digits, rest_.remove_prefix(1)) {
      value = value * 10 + (rest_[0] - '0');
    }
    if (digits == 0) fail("the PNM stream has '{}' where a number should be", excerpt(rest_));
    return value;
  }

  [[nodiscard]] std::vector<std::uint8_t> level_table(Loader loader, bool gray) const {
    if (is_bitmap()) return {255, 0};
    std::vector<std::uint8_t> levels(max_ + 1);
    for (int sample = 0; sample <= max_; ++sample) {
      if (loader == Loader::pillow && (!gray || max_ <= 255)) {
        levels[sample] = static_cast<std::uint8_t>(std::nearbyint(sample / static_cast<double>(max_) * 255));
      } else if (max_ > 255) {
        levels[sample] = sample >> 8;
      } else {
        levels[sample] = type_ <= 3 ? std::int64_t{sample} * 255 / max_ : sample;  // OpenCV scales only text.
      }
    }
    return levels;
  }

  int type_;
  std::string_view rest_;
  std::int64_t width_ = 0;
  std::int64_t height_ = 0;
  std::int64_t max_ = 0;
};

ImageHeader read_header(const Bytes& file, const ImageReading& reading) {
  return PnmReader(file.text()).header(reading);
}

Bytes decode(const Bytes& file, const ImageHeader& header, const ImageReading& reading, Warnings& warnings) {
  return PnmReader(file.text()).pixels(header, reading, warnings);
}

std::size_t stream_length(const Lookahead& stream) {
  constexpr std::size_t kMaxHeaderBytes = std::size_t{1} << 20;
  for (std::size_t wanted = 2;;) {
    const std::string_view start = stream(wanted);
    try {
      const PnmReader reader(start);
      std::ignore = reader.header({.max_pixels = INT32_MAX});
      return reader.length(start.size(), stream);
    } catch (const TruncatedFile&) {
      if (start.size() < wanted) return wanted;
      require(start.size() < kMaxHeaderBytes, "its PNM header is longer than the limit of 1 MiB");
      wanted = start.size() + 1;
    }
  }
}

}  // namespace

const Codec kPnmCodec{header_from_start<read_header>, decode, length_as_stream<stream_length>, stream_length};

}  // namespace tensorprep
